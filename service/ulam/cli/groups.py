"""Options that many commands share, declared once."""

import functools
import inspect
from collections.abc import Callable


class OptionGroup:
    """A command that takes one of these gets all of its options."""

    @classmethod
    def options(cls) -> list[inspect.Parameter]:
        """By default the constructor's parameters, such as the fields of a dataclass."""
        return list(inspect.signature(cls).parameters.values())


def flattened(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer a group as its options, and hand the command the group."""
    parameters = inspect.signature(command).parameters.values()
    groups = {
        parameter.name: (parameter.annotation, parameter.annotation.options())
        for parameter in parameters
        if inspect.isclass(parameter.annotation) and issubclass(parameter.annotation, OptionGroup)
    }
    shown = [parameter for parameter in parameters if parameter.name not in groups]
    for _, options in reversed(groups.values()):
        shown += options

    @functools.wraps(command)
    def run(**values: object) -> None:
        for name, (group, options) in groups.items():
            values[name] = group(**{option.name: values.pop(option.name) for option in options})
        command(**values)

    run.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in shown]
    )
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
    return run
