"""Both presets against the OpenAPI document of a real OpenBB server.

The server is asked for nothing else, since its data would come from other hosts. A stand-in holds
each of our requests to the document, and answers with rows made from the document's own types.
"""

import json
import os
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import pytest
from conftest import path_from_environment
from live import until
from outside import data, home, openbb, serving, stand_in, synthetic

SPELLINGS = {"date": "2099-01-02", "date-time": "2099-01-02T03:04:05", None: "text"}
NUMBER = 20.5


@pytest.fixture(scope="module", params=[4, 5])
def document(
    request: pytest.FixtureRequest,
    tmp_path_factory: pytest.TempPathFactory,
    free_port: Callable[[], int],
) -> Any:
    version, port = request.param, free_port()
    python = path_from_environment("CONTEXT_TOOLS") / f"openbb-{version}/bin/python"
    command = [python, "-m", "uvicorn", "openbb_core.api.rest_api:app", "--host", "127.0.0.1"]
    own = {"HOME": str(tmp_path_factory.mktemp("openbb")), "OPENBB_AUTO_BUILD": "false"}
    url = f"http://127.0.0.1:{port}/openapi.json"
    with serving([*command, "--port", port], url, env=os.environ | own) as served:
        return json.loads(served) | {"preset": version}


def choices(schema: Any) -> list[Any]:
    return schema.get("anyOf") or schema.get("oneOf") or [schema]


def fits(text: str, schema: Any) -> bool:
    if schema.get("format") == "date":
        return date.fromisoformat(text) is not None
    if allowed := schema.get("enum") or ("const" in schema and [schema["const"]]):
        return text in allowed
    by_type = {"string": True, "integer": text.isdigit(), "boolean": text in ("true", "false")}
    return by_type.get(schema.get("type"), False)


def faults(target: str, document: Any) -> list[str]:
    url = urlsplit(target)
    if "get" not in document["paths"].get(url.path, {}):
        return [f"{url.path} is no route"]
    known = {one["name"]: one for one in document["paths"][url.path]["get"]["parameters"]}
    given = dict(parse_qsl(url.query))
    missing = [name for name, one in known.items() if one["required"] and name not in given]
    wrong = [
        name
        for name, text in given.items()
        if name not in known or not any(fits(text, one) for one in choices(known[name]["schema"]))
    ]
    return [f"{url.path}: {name}" for name in missing + wrong]


def example(schema: Any, document: Any, whole: bool) -> Any:
    """With every field, or with only those that a row must have."""
    if "$ref" in schema:
        return example(
            document["components"]["schemas"][schema["$ref"].split("/")[-1]], document, whole
        )
    if (first := choices(schema)[0]) is not schema:
        return example(first, document, whole)
    match schema.get("type"):
        case "object":
            kept = schema.get("required", []) + ["results"]
            fields = schema.get("properties", {}).items()
            return {
                key: example(one, document, whole) for key, one in fields if whole or key in kept
            }
        case "array":
            return [example(schema["items"], document, whole)]
        case "string":
            return SPELLINGS.get(schema.get("format"), "text")
        case kind:
            return {"number": NUMBER, "integer": 20, "boolean": True}.get(kind)


@pytest.mark.parametrize("whole", [True, False])
def test_requests_and_replies_agree_with_the_document(
    rickbrain: Any, start: Any, tmp_path: Path, document: Any, whole: bool
) -> None:
    requests: list[str] = []

    def answer(target: str, _: Any) -> tuple[int, object]:
        requests.append(target)
        if faults(target, document):
            return 422, {}
        reply = document["paths"][urlsplit(target).path]["get"]["responses"]["200"]
        body = example(reply["content"]["application/json"]["schema"], document, whole)
        if "currency/price" in target:
            # The bars of several pairs each get a symbol, which the document leaves out.
            body["results"][0]["symbol"] = "EURUSD=X"
        return 200, body

    with stand_in(answer) as url:
        site = home(rickbrain, tmp_path / "a", {}, openbb(url, version=document["preset"]))
        host = start(site, *synthetic(1))
        host.wait_for("services_chosen")
        until(lambda: len({one["feed"] for one in data(site, "polled")}) == 5)
        host.stop()

    assert [fault for target in requests for fault in faults(target, document)] == []
    assert faults(requests[0] + "&no_such=1", document)
    found = {one["feed"]: one["found"] for one in reversed(data(site, "polled"))}
    # These are the feeds whose rows may lack what we need.
    may_lack = {"vix", "calendar"} | ({"rates"} if document["preset"] == 5 else set())
    for feed, result in found.items():
        if feed in may_lack and not whole:
            assert result["failed"]["error"] == "E-INVALID"
        else:
            expected = None if feed in ("news", "calendar") else NUMBER
            assert result["facts"][0]["value"] == expected, feed
