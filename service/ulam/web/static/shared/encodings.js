// The encodings on offer. No program can tell them apart, but a reader can from a sample.

const SAMPLE_BYTES = 1 << 20;
const AROUND = 30;

// By the server's name: a caption, and the browser's name.
const KNOWN = {
  cp1252: ["Western European", "windows-1252"],
  "mac-roman": ["Western European, Mac", "macintosh"],
  cp1250: ["Central European", "windows-1250"],
  "iso8859-2": ["Central European, ISO", "iso-8859-2"],
  cp1257: ["Baltic", "windows-1257"],
  cp1251: ["Cyrillic", "windows-1251"],
  "koi8-r": ["Cyrillic, KOI8", "koi8-r"],
  cp1253: ["Greek", "windows-1253"],
  cp1254: ["Turkish", "windows-1254"],
  cp1255: ["Hebrew", "windows-1255"],
  cp1256: ["Arabic", "windows-1256"],
  cp1258: ["Vietnamese", "windows-1258"],
  cp874: ["Thai", "windows-874"],
  gb18030: ["Chinese, simplified", "gb18030"],
  cp950: ["Chinese, traditional", "big5"],
  cp932: ["Japanese", "shift_jis"],
  "euc-jp": ["Japanese, EUC", "euc-jp"],
  cp949: ["Korean", "euc-kr"],
  "utf-16-le": ["Unicode, UTF-16", "utf-16le"],
};
const caption = (name) => `${KNOWN[name][0]} (${name})`;

export const ENCODINGS = {
  "": "UTF-8",
  ...Object.fromEntries(Object.keys(KNOWN).map((name) => [name, caption(name)])),
};

/** Put beside each encoding in the list what it makes of the first text that is not UTF-8. */
export async function withSamples(list, files) {
  const bytes = await firstLegacyText(files);
  for (const option of [...list.options].filter(({ value }) => value)) {
    const text = bytes && new TextDecoder(KNOWN[option.value][1]).decode(bytes);
    option.text = caption(option.value) + (text ? `: ${text.split(/[\r\n]/)[0]}` : "");
  }
}

async function firstLegacyText(files) {
  for (const { file } of files.filter(({ path }) => !/\.(xlsx|parquet|eval)$/i.test(path))) {
    const bytes = new Uint8Array(await file.slice(0, SAMPLE_BYTES).arrayBuffer());
    if (!new TextDecoder().decode(bytes, { stream: true }).includes("\ufffd")) continue;
    const first = bytes.findIndex((byte) => byte > 127);
    const start = Math.max(bytes.lastIndexOf(10, first) + 1, first - AROUND / 3);
    return bytes.subarray(start, first + AROUND);
  }
  return null;
}
