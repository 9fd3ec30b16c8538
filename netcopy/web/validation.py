"""Says in plain words what pydantic found wrong with a parameter or a form's field."""

from collections.abc import Mapping
from typing import Any

_REQUIREMENTS = {
    "missing": "is missing",
    "int_parsing": "must be a whole number",
    "int_parsing_size": "is too large",
    "float_parsing": "must be a number",
    "finite_number": "must be a number",
    "bool_parsing": "must be 1 or 0",
    "greater_than_equal": "must be at least {ge:,.0f}",
    "less_than_equal": "must be at most {le:,.0f}",
    "string_too_long": "may have at most {max_length:,} characters",
    "string_type": "must be a text",
    "tuple_type": "must be a list",
    "extra_forbidden": "is unknown",
    "literal_error": "must be {expected}",
}


def name_of(error: Mapping[str, Any]) -> str:
    """An item of a list goes by the list's name."""
    return [part for part in error["loc"] if isinstance(part, str)][-1]


def requirement_of(error: Mapping[str, Any]) -> str:
    return _REQUIREMENTS.get(error["type"], "is not valid").format(**error.get("ctx", {}))


def sentence_for(error: Mapping[str, Any]) -> str:
    if name_of(error) == "body":
        return "The body must be a JSON object, sent with `Content-Type: application/json`."
    return f"The parameter `{name_of(error)}` {requirement_of(error)}."
