"""`held serve`, and the guard that it shares with `held annotate`."""

import json
import resource
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from jsonschema import validate
from openapi_spec_validator import validate as validate_description

from servers import wait_until


@pytest.fixture
def serve(start, project):
    return lambda *flags, **options: start("serve", project / "model.held", *flags, **options)


@pytest.fixture(params=["serve", "annotate"])
def either(request, start, serve):
    """How to start one of the servers, and a route that gives away data."""
    if request.param == "serve":
        return serve, "/v1/model"
    return lambda **options: start("annotate", "cases.db", **options), "/page/download/all.jsonl"


def test_answers_are_those_of_held_tag(serve, texts, cli_tag, cli, project):
    server, expected = serve(), cli_tag(texts)
    assert any(document["entities"] for document in expected)
    assert server.ask("POST", "/v1/tag", {"texts": texts}) == {"documents": expected}
    assert server.ask("POST", "/v1/tag", {"texts": []}) == {"documents": []}
    record = {"id": 7, "text": texts[0], "unit": ["x"]}
    assert [server.ask("POST", "/v1/tag", record)] == cli_tag([record])
    assert server.ask("GET", "/v1/model") == json.loads(cli("info", project / "model.held", "--json").stdout)


def test_requests_that_are_tagged_together_keep_their_own_answers(serve, texts, cli_tag):
    server = serve()
    expected = {score: cli_tag(texts, "--min-score", score) for score in (0, 0.999)}
    assert expected[0] != expected[0.999]
    cases = [(index, score) for index in range(len(texts)) for score in expected]
    with ThreadPoolExecutor(16) as pool:
        answers = pool.map(lambda c: server.ask("POST", "/v1/tag", {"text": texts[c[0]], "min_score": c[1]}), cases)
    assert [answer["entities"] for answer in answers] == [expected[score][index]["entities"] for index, score in cases]


def test_the_description_is_valid_and_true(serve, texts):
    server = serve()
    description = server.ask("GET", "/openapi.json")
    validate_description(description)
    assert {"/v1/tag", "/v1/model", "/healthz"} <= set(description["paths"])
    calls = [("post", "/v1/tag", body) for body in ({"text": texts[0]}, {"texts": texts}, {})]
    for method, path, body in [*calls, ("get", "/v1/model", None), ("get", "/healthz", None)]:
        status, answer = server.send(method.upper(), path, body)
        response = description["paths"][path][method]["responses"][str(status)]
        if "$ref" in response:
            response = description["components"]["responses"][response["$ref"].split("/")[-1]]
        validate(answer, {**response["content"]["application/json"]["schema"], "components": description["components"]})


def test_errors_are_json_with_their_status_and_no_text_is_logged(serve):
    server = serve("--max-body", 1)
    cases = [
        *[("POST", "/v1/tag", body, 400) for body in (b"", b'{"text": "Secret', b'{"text": "Secret \xff"}')],
        ("POST", "/v1/tag", b"[" * 100_000, 400),
        *[
            ("POST", "/v1/tag", body, 400)
            for body in (
                {},
                ["Secret"],
                {"text": 1},
                {"texts": "Secret"},
                {"texts": ["Secret", None]},
                {"text": "Secret", "texts": []},
                {"text": "Secret", "min_score": 2},
            )
        ],
        ("POST", "/v1/tag", {"text": "Secret " * 400_000}, 413),
        ("GET", "/v1/tag", None, 405),
        ("GET", "/Secret", None, 404),
    ]
    for method, path, body, expected in cases:
        status, answer = server.send(method, path, body)
        assert (status, list(answer)) == (expected, ["error"]), str(body)[:50]
    assert server.ask("POST", "/v1/tag", {"text": "Secret"})["text"] == "Secret"
    assert "Secret" not in server.messages()


def begin_request(server, text):
    """A request that the server has taken in, and how to send the rest of it."""
    connection, body = server.connect(), json.dumps({"text": text}).encode()
    connection.putrequest("POST", "/v1/tag")
    connection.putheader("Content-Length", len(body))
    connection.putheader("Expect", "100-continue")
    connection.endheaders()
    assert connection.sock.recv(100).startswith(b"HTTP/1.1 100")

    def finish():
        connection.send(body)
        return json.loads(connection.getresponse().read())

    return finish


def test_a_full_queue_gives_503_until_there_is_room(serve):
    server = serve("--max-queue", 2)
    waiting = [begin_request(server, text) for text in "ab"]
    assert server.send("POST", "/v1/tag", {"text": "c"})[0] == 503
    assert server.ask("GET", "/healthz") == {"status": "ok"}
    assert [finish()["text"] for finish in waiting] == ["a", "b"]
    assert server.send("POST", "/v1/tag", {"text": "c"})[0] == 200


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_stopping_lets_requests_at_work_finish(serve, texts, stop):
    server = serve()
    finish = begin_request(server, texts[0])
    server.process.send_signal(stop)

    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", server.port)) != 0

    wait_until(is_closed)
    assert finish()["entities"]
    assert server.process.wait(30) == 0


def test_other_sites_are_refused(either):
    run, route = either
    server = run()
    own = f"localhost:{server.port}"
    for headers in [{}, {"Host": own}, {"Host": "[::1]"}, {"Host": own, "Origin": f"http://{own}"}]:
        assert server.send("GET", route, headers=headers)[0] == 200, headers
    for headers in [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Host": "127.0.0.1.other.example", "Origin": "http://127.0.0.1.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
    ]:
        for method, path in [("GET", route), ("POST", "/v1/tag"), ("POST", "/page/labels")]:
            assert server.send(method, path, headers=headers)[0] == 403, headers


def test_a_token_is_needed_once_it_is_set(either):
    run, route = either
    server = run(token="0123456789abcdef")
    for given, expected in [("", 401), ("Bearer 0123456789abcde", 401), ("Bearer 0123456789abcdef", 200)]:
        assert server.send("GET", route, headers={"Authorization": given})[0] == expected
    assert server.send("GET", "/healthz")[0] == 200
    assert "0123456789abcdef" not in server.messages()


def test_annotate_always_needs_a_token(start):
    server, other = start("annotate", "cases.db"), start("annotate", "cases.db")
    for method, path in [("GET", "/page/download/all.jsonl"), ("DELETE", "/page/documents/1"), ("GET", "/page/status")]:
        for given in ("", "Bearer ", f"Bearer {other.token}"):
            assert server.send(method, path, headers={"Authorization": given})[0] == 401
    assert server.send("GET", f"/?token={server.token}", headers={"Authorization": ""})[0] == 200


def test_stalled_connections_make_way_for_new_ones(either):
    run, route = either
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (128, limits[1]))
    try:
        server = run()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    with ExitStack() as stack:
        stalled = [stack.enter_context(socket.create_connection(("127.0.0.1", server.port))) for _ in range(130)]
        assert server.send("GET", route)[0] == 200
        stalled[-1].sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert stalled[-1].recv(12) == b"HTTP/1.1 200"
        assert stalled[0].recv(1) == b""


def test_an_answer_keeps_its_room_until_it_is_read(serve):
    server = serve("--max-queue", 1)
    connection = server.connect()
    connection.request("POST", "/v1/tag", json.dumps({"text": "a", "note": "x" * 15_000_000}))
    response = connection.getresponse()
    assert server.send("POST", "/v1/tag", {"text": "b"})[0] == 503
    assert len(json.loads(response.read())["note"]) == 15_000_000
    assert server.send("POST", "/v1/tag", {"text": "b"})[0] == 200


def test_no_other_address_is_taken_without_a_token(cli, project, tmp_path):
    for command in (["serve", project / "model.held"], ["annotate", tmp_path / "cases.db"]):
        assert "HELD_TOKEN" in cli(*command, "--host", "0.0.0.0", status=1).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("rows", ["groups", "documents"])
def test_rows_are_those_of_held_tag_and_fit_the_description(serve, texts, cli_tag, rows):
    server = serve()
    answer = server.ask("POST", "/v1/tag", {"texts": texts, "rows": rows})
    assert answer["rows"] and answer == {"rows": cli_tag(texts, "--rows", rows)}
    validate(answer, {**server.ask("GET", "/openapi.json"), "$ref": "#/components/schemas/Table"})
    record = {"id": 7, "text": texts[0]}
    assert server.ask("POST", "/v1/tag", {**record, "rows": rows}) == {"rows": cli_tag([record], "--rows", rows)}
    assert server.ask("POST", "/v1/tag", {**record, "rows": 12})["rows"] == 12
