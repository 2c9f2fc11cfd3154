"""The Python names and the commands, described in JSON Schema's words as OpenAPI describes routes.

A function or a command is {"parameters": [...], "returns": schema}. A class is an object whose
properties are its public members, so that only its shape matters, and not its name or its module.
"""

import dataclasses
import inspect
import os
import runpy
import subprocess
import sys
import types
import typing
from collections import abc
from unittest import mock

import pydantic
import typer

_PLAIN = {bool: "boolean", int: "integer", float: "number", str: "string", type(None): "null"}
_PROTOCOLS = ("__enter__", "__exit__", "__iter__", "__len__", "__getitem__", "__call__")


def python_names(package):
    """What a package exports, and every class of its own that can be reached from there."""
    describer = _Describer(package.__name__)
    exports = {name: describer.export(getattr(package, name)) for name in package.__all__}
    return {"exports": {"properties": exports}, "classes": describer.classes}


class _Describer:
    def __init__(self, package):
        self.package, self.classes = package, {}

    def owns(self, thing):
        return thing.__module__.partition(".")[0] == self.package

    def export(self, thing):
        if not inspect.isclass(thing):
            return self.function(thing)
        built = {"parameters": []}
        if inspect.isfunction(thing.__init__):
            built = self.function(thing.__init__, thing)
        return built | {"returns": self.schema(thing)}

    def function(self, function, owner=None):
        hints, parameters = _hints(function), []
        listed = list(inspect.signature(function).parameters.values())[bool(owner) :]
        for position, parameter in enumerate(listed):
            hint = hints.get(parameter.name, typing.Any)
            if typing.get_origin(hint) is typing.Unpack:
                [keywords] = typing.get_args(hint)
                parameters += [
                    {"name": name, "required": name in keywords.__required_keys__}
                    | self.accepted(kind)
                    for name, kind in _hints(keywords).items()
                ]
            else:
                parameters.append(_parameter(parameter, position) | self.accepted(hint))
        returned = hints.get("return", typing.Any)
        returned = owner if returned is typing.Self else returned
        return {"parameters": parameters, "returns": self.schema(returned)}

    def accepted(self, hint):
        """Python enforces no hint. Only choices, or what a callback gets, are a promise."""
        schema = self.schema(hint)
        promises = any("enum" in one or "receives" in one for one in schema.get("anyOf", [schema]))
        return {"schema": schema} if promises else {}

    def schema(self, hint):
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if origin is typing.Annotated:
            return self.schema(arguments[0])
        if origin is typing.Literal:
            return {"type": _PLAIN[type(arguments[0])], "enum": list(arguments)}
        if origin in (typing.Union, types.UnionType):
            return {"anyOf": [self.schema(argument) for argument in arguments]}
        if origin in (list, abc.Sequence, abc.Iterable, abc.Iterator):
            return {"type": "array", "items": self.schema(arguments[0])}
        if origin is abc.Callable and isinstance(arguments[0], list):
            return {"type": "callable", "receives": [self.schema(one) for one in arguments[0]]}
        kind = origin or hint
        if hasattr(kind, "__value__"):  # an alias made by `type`
            return self.schema(kind.__value__)
        if kind is typing.Any or not inspect.isclass(kind):
            return {}
        if self.owns(kind):
            return self.reference(kind)
        mapping = issubclass(kind, abc.Mapping)
        return {"type": "mapping" if mapping else _PLAIN.get(kind, kind.__name__)}

    def reference(self, kind):
        name = f"{kind.__module__}.{kind.__qualname__}"
        if name not in self.classes:
            self.classes[name] = described = {"type": "object"}
            described["properties"] = self.members(kind)
            described["bases"] = self.public_bases(kind)
            described["order"] = list(getattr(kind, "_fields", ()))  # A named tuple unpacks.
        return {"$ref": f"#/classes/{name}"}

    def public_bases(self, kind):
        exported = sys.modules[self.package].__all__
        names = [base.__name__ for base in kind.__mro__[1:] if not self.owns(base)]
        return names + [base.__name__ for base in kind.__mro__[1:] if base.__name__ in exported]

    def members(self, kind):
        members = {name: self.schema(hint) for name, hint in _fields(kind).items() if _public(name)}
        for base in filter(self.owns, reversed(kind.__mro__)):
            for name, member in vars(base).items():
                if not _public(name):
                    continue
                if getter := getattr(member, "fget", getattr(member, "func", None)):
                    members[name] = self.function(getter, kind)["returns"]
                elif inspect.isfunction(member) and self.owns(member):
                    members[name] = self.function(member, kind)
        return members


def _public(name):
    return not name.startswith("_") or name in _PROTOCOLS


def _hints(thing):
    """Names that are imported only for the type checker stay undescribed."""
    try:
        return typing.get_type_hints(thing)
    except NameError:
        return {}


def _fields(kind):
    if issubclass(kind, pydantic.BaseModel):
        return {name: field.annotation for name, field in kind.model_fields.items()}
    if dataclasses.is_dataclass(kind) or issubclass(kind, tuple):
        return _hints(kind)
    # An argument that is kept under its own name, such as a handle's `id`.
    code = getattr(kind.__init__, "__code__", None)
    kept = set(code.co_names) & set(code.co_varnames) if code else ()
    return {name: _hints(kind.__init__).get(name, typing.Any) for name in sorted(kept)}


def _parameter(parameter, position):
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return {"name": "*" if parameter.kind is parameter.VAR_POSITIONAL else "**"}
    described = {"name": parameter.name, "required": parameter.default is parameter.empty}
    if parameter.kind is not parameter.KEYWORD_ONLY:
        described["position"] = position
    if parameter.kind is parameter.POSITIONAL_ONLY:
        described["name"] = f"argument {position + 1}"
    if not described["required"]:
        described["default"] = repr(parameter.default)
    return described


def commands(words=()):
    """Every command of `ulam`, by the words that call it."""
    command = _application(words)
    for word in words:
        command = command.commands[word]
    found = {" ".join(["ulam", *words]): command_line(command)}
    for word in getattr(command, "commands", ()):
        found |= commands([*words, word])
    return found


def _application(words):
    """As `python -m ulam WORDS` builds it, which is only as far as the words need."""
    with (
        mock.patch.object(sys, "argv", ["ulam", *words]),
        mock.patch.object(typer.Typer, "__call__", autospec=True) as call,
    ):
        runpy.run_module("ulam", run_name="__main__")
    return typer.main.get_command(call.call_args.args[0])


def command_line(command):
    parameters = []
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    for parameter in command.params:
        described = {
            "required": parameter.required,
            "default": repr(parameter.default),
            "repeats": parameter.multiple or parameter.nargs == -1,
            "schema": _values(parameter),
        }
        if parameter in arguments:
            parameters.append(described | {"name": f"argument {arguments.index(parameter) + 1}"})
        else:
            names = [*parameter.opts, *parameter.secondary_opts]
            parameters += [described | {"name": name, "flag": parameter.is_flag} for name in names]
    return {"parameters": parameters}


def _values(parameter):
    """Text may become a path or the like: whatever is not a number or a choice takes any word."""
    hint = parameter.type_descriptor.annotation
    if typing.get_origin(hint) is list:
        [hint] = typing.get_args(hint)
    if typing.get_origin(hint) is typing.Literal:
        return {"enum": list(typing.get_args(hint))}
    limits = {
        "type": _PLAIN[hint] if hint in (bool, int, float) else None,
        "minimum": getattr(parameter, "min", None),
        "maximum": getattr(parameter, "max", None),
    }
    return {name: limit for name, limit in limits.items() if limit is not None}


def run_ulam(*words, database_url):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("ULAM_")}
    command = [sys.executable, "-m", "ulam", *map(str, words)]
    subprocess.run(command, env=inherited | {"ULAM_DATABASE_URL": database_url}, check=True)
