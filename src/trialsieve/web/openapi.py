"""OpenAPI for routes whose bodies are msgspec Structs, which FastAPI does not know."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec


class Shapes(NamedTuple):
    request: object | None
    response: object


class Error(msgspec.Struct):
    error: str


_ERRORS = (
    "400: not JSON, or a foreign Host. 401: no token. 403: a foreign Origin. 404: no such trial. "
    "409: there is no index. 413: too large. 422: the input cannot be used."
)


def describe(document: dict[str, Any], shapes: Mapping[str, Shapes]) -> None:
    """Complete FastAPI's document in place. `shapes` is by operation ID."""
    types = [Error, *(shape for pair in shapes.values() for shape in pair if shape)]
    schemas, components = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    content = {
        shape: {"application/json": {"schema": schema}}
        for shape, schema in zip(types, schemas, strict=True)
    }
    for path in document["paths"].values():
        for operation in path.values():
            request, response = shapes[operation["operationId"]]
            if request:
                operation["requestBody"] = {"required": True, "content": content[request]}
            operation["responses"] = {
                "200": {"description": "The result.", "content": content[response]},
                "4XX": {"description": _ERRORS, "content": content[Error]},
            }
    document["components"] = {
        "schemas": components,
        "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
    }
    document["security"] = [{"token": []}]
