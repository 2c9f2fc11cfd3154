"""Where a program that was written against one interface would break on another.

What a program sends may only widen. What it gets back may only gain fields. References are
followed, so the names of classes and components do not matter.
"""

from functools import reduce

# A program branches on these, so a value that it has never met would fall through.
CLOSED = ("state", "status", "role")
_LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")


def of_routes(old, new):
    check = _Check(old, new)
    return [
        fault
        for path, operations in old["paths"].items()
        for method, operation in operations.items()
        for fault in check.route(
            operation, new["paths"].get(path, {}).get(method), f"{method.upper()} {path}"
        )
    ]


def of_python(old, new):
    return list(_Check(old, new).returned(old["exports"], new["exports"], "ulam"))


def of_commands(old, new):
    return list(_Check(old, new).returned({"properties": old}, {"properties": new}, "command"))


class _Check:
    """Each method takes the old, the new and their place, and yields a sentence for each fault."""

    def __init__(self, old, new):
        self.documents = old, new
        self.followed = {}

    def route(self, old, new, place):
        if new is None:
            yield f"{place} is gone"
            return
        yield from self.parameters(old.get("parameters", []), new.get("parameters", []), place)
        if new.get("security") and not old.get("security"):
            yield f"{place} now needs a token"
        old_body, new_body = old.get("requestBody", {}), new.get("requestBody", {})
        if new_body.get("required") and not old_body.get("required"):
            yield f"{place} now needs a body"
        yield from self.content(old_body, new_body, f"{place} body", self.sent)
        for status, reply in old["responses"].items():
            if status in new["responses"]:
                now = new["responses"][status]
                yield from self.content(reply, now, f"{place} {status}", self.returned)
            elif status.startswith(("2", "3")):
                yield f"{place} {status} is gone"

    def content(self, old, new, place, compare):
        for media, then in old.get("content", {}).items():
            if (now := new.get("content", {}).get(media)) is None:
                yield f"{place} as {media} is gone"
            else:
                yield from compare(then.get("schema", {}), now.get("schema", {}), place)

    def parameters(self, old, new, place):
        old, new = ({one["name"]: one for one in listed} for listed in (old, new))
        for name, now in new.items():
            if now.get("required") and not old.get(name, {}).get("required"):
                yield f"{place}({name}) is now required"
        for name, then in old.items():
            here = f"{place}({name})"
            if (now := new.get(name)) is None:
                yield f"{here} is gone"
                continue
            for key in ("in", "position", "flag", *([] if then.get("required") else ["default"])):
                if key in then and then[key] != now.get(key):
                    yield f"{here} has another {key}"
            if then.get("repeats") and not now["repeats"]:
                yield f"{here} no longer repeats"
            if "schema" in then:
                yield from self.sent(then["schema"], now.get("schema", {}), here)

    def sent(self, old, new, place):
        if old.get("default") != new.get("default"):
            yield f"{place} has another default"
        olds, news = self.alternatives(old, new)
        for then in olds:
            yield from _fewest(self.once(self.sent_as, then, now, place) for now in news)

    def sent_as(self, old, new, place):
        if "type" in new and not _is_within(old.get("type"), new["type"]):
            yield f"{place} no longer takes {old.get('type', 'anything')}"
            return
        if _choices(new) and (lost := (_choices(old) or {"other values"}) - _choices(new)):
            yield f"{place} no longer takes {_listed(lost)}"
        for keys, sign in ((_LOWER, 1), (_UPPER, -1)):
            for key in new.keys() & keys:
                if key not in old or sign * new[key] > sign * old[key]:
                    yield f"{place} has a tighter {key}"
        for key in new.keys() & {"pattern", "format", "multipleOf", "uniqueItems"}:
            if new[key] != old.get(key):
                yield f"{place} has another {key}"
        for name in set(new.get("required", ())) - set(old.get("required", ())):
            yield f"{place}.{name} is now required"
        for then, now in zip(old.get("receives", ()), new.get("receives", ()), strict=False):
            yield from self.returned(then, now, f"{place}(…)")
        yield from self.parts(old, new, place, self.sent)

    def returned(self, old, new, place):
        olds, news = self.alternatives(old, new)
        for now in news:
            yield from _fewest(self.once(self.returned_as, then, now, place) for then in olds)
        # A reply that lost a field must not pass for a smaller alternative.
        for then in olds:
            if "properties" in then and len(olds) > 1:
                yield from _fewest(self.once(self.returned_as, then, now, place) for now in news)

    def returned_as(self, old, new, place):
        if "type" in old and not _is_within(new.get("type"), old["type"]):
            yield f"{place} may now be {new.get('type', 'anything')}"
            return
        closed = _choices(old) and place.rpartition(".")[2] in CLOSED
        if closed and (added := (_choices(new) or {"other values"}) - _choices(old)):
            yield f"{place} may now be {_listed(added)}"
        for name in set(old.get("required", ())) - set(new.get("required", ())):
            if name in new.get("properties", ()):
                yield f"{place}.{name} may now be absent"
        for base in set(old.get("bases", ())) - set(new.get("bases", ())):
            yield f"{place} is no longer a {base}"
        if old.get("order") and old["order"] != new.get("order"):
            yield f"{place} unpacks in another order"
        if ("parameters" in old) != ("parameters" in new):
            yield f"{place} is {'no longer' if 'parameters' in old else 'now'} called"
        elif "parameters" in old:
            yield from self.parameters(old["parameters"], new["parameters"], place)
            if old.get("returns", {}).get("type") != "null":  # Nobody relies on getting None.
                yield from self.returned(old.get("returns", {}), new.get("returns", {}), place)
        yield from self.parts(old, new, place, self.returned)

    def parts(self, old, new, place, compare):
        for name, then in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                yield from compare(then, new["properties"][name], f"{place}.{name}")
            else:
                yield f"{place}.{name} is gone"
        for key in ("items", "additionalProperties", "propertyNames"):
            then, now = old.get(key, True), new.get(key, True)
            if isinstance(then, dict) or isinstance(now, dict):
                schemas = (one if isinstance(one, dict) else {} for one in (then, now))
                yield from compare(*schemas, f"{place}[]")

    def alternatives(self, *schemas):
        return map(_alternatives, schemas, self.documents)

    def once(self, compare, old, new, place):
        """A class may lead back to itself, and is reached by many ways."""
        if "properties" not in old:
            return list(compare(old, new, place))
        key = compare.__name__, id(old), id(new)
        if key not in self.followed:
            self.followed[key] = old, new, []  # Holding them keeps their ids theirs.
            self.followed[key][2].extend(list(compare(old, new, place)))
        return self.followed[key][2]


def _alternatives(schema, document):
    if "$ref" in schema:
        return _alternatives(reduce(dict.get, schema["$ref"].split("/")[1:], document), document)
    listed = schema.get("anyOf") or schema.get("oneOf")
    return [one for part in listed for one in _alternatives(part, document)] if listed else [schema]


def _fewest(attempts):
    return min(attempts, key=len)


def _is_within(narrow, wide):
    return narrow == wide or (narrow, wide) == ("integer", "number")


def _choices(schema):
    return {schema["const"]} if "const" in schema else set(schema.get("enum", ()))


def _listed(values):
    return ", ".join(sorted(map(str, values)))
