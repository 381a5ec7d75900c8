import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi.testclient import TestClient

import locant
from locant.posts.table import SCHEMA
from locant.service.app import create_app
from locant.service.schema import MOST_BYTES, MOST_POSTS, Answer, Post
from locant.service.server import serve

JSON = {"Content-Type": "application/json"}
POSTS = [
    {"user_id": 7, "post_id": 1, "text": "Bom dia", "location": "Curitiba", "created_at": "2024-05-01T08:00:00Z"},
    {"user_id": "8", "post_id": "2", "text": "Lobster rolls", "location": "Portland, ME", "lat": 1, "lon": 2},
    {"user_id": "7", "post_id": "3", "text": "@ana olá", "mentions": ["ana"], "lang": "pt", "is_repost": False},
    {"user_id": "7", "post_id": "3", "text": "@ana olá"},
    {"text": None},
]


@pytest.fixture(scope="module")
def client(service):
    with httpx.Client(base_url=service[0], timeout=120, trust_env=False) as client:
        yield client


@pytest.mark.parametrize("level", ["user", "post"])
def test_it_answers_as_predict_does(client, level):
    found = client.post("/predict", json={"posts": POSTS, "level": level}).json()["predictions"]
    assert found == locant.predict(POSTS, level=level).to_dicts()
    assert [row["city"] for row in found[:2]] == ["Curitiba", "Portland"]


def test_the_answer_fits_the_schema(client):
    answer = Answer.model_validate(client.post("/predict", json={"posts": POSTS, "top": 3, "explain": True}).json())
    first = answer.predictions[0]
    assert (first.top[0].city, len(first.top), first.explanation[0].piece) == ("Curitiba", 3, "curitiba")
    assert list(Post.model_fields) == SCHEMA.names()
    assert set(client.get("/openapi.json").json()["paths"]) == {"/predict", "/map", "/health"}
    assert client.get("/health").json()["status"] == "ok"
    assert client.get("/docs").status_code == 404


def test_a_halved_emoji_is_no_fault(client):
    body = rb'{"posts": [{"text": "cut \ud83d", "location": "Oslo"}]}'
    assert client.post("/predict", content=body, headers=JSON).json()["predictions"][0]["city"] == "Oslo"


def test_clients_at_once_each_get_their_own_answer(client):
    def city(name):
        return client.post("/predict", json={"posts": [{"location": name}]}).json()["predictions"][0]["city"]

    names = ["Oslo", "Nairobi", "Jakarta", "Chicago"] * 8
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(city, names)) == names


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"posts": [', 400, "not JSON"),
        (b'{"posts": [{"text": "caf\xe9"}]}', 400, "UTF-8"),
        pytest.param(b"[" * 100_000, 400, "nested", id="deep"),
        (b"", 422, "The body"),
        (b"[]", 422, "The body"),
        ({}, 422, "posts: Field required"),
        ({"posts": []}, 422, "at least 1"),
        ({"posts": ["hello"]}, 422, "posts[0]"),
        ({"posts": [{"text": ["a"]}]}, 422, "posts[0].text"),
        ({"posts": [{}, {"locaton": "Oslo"}]}, 422, "posts[1].locaton is not a field"),
        ({"posts": [{"\ud83d": 1}]}, 422, "posts[0]"),
        ({"posts": [{}], "level": "city"}, 422, "level"),
        ({"posts": [{}], "top": 10**6}, 422, "top"),
        ({"posts": [{}] * (MOST_POSTS + 1)}, 422, f"at most {MOST_POSTS}"),
        ({"posts": [{"text": "a" * MOST_BYTES}]}, 413, "bytes"),
    ],
)
def test_a_bad_request_is_refused_with_the_cause(client, body, status, cause):
    response = client.post("/predict", content=body if isinstance(body, bytes) else json.dumps(body), headers=JSON)
    assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.text


def test_a_body_of_unstated_length_is_limited_too(client):
    chunks = (b" " * 100_000 for _ in range(MOST_BYTES // 100_000 + 1))
    assert client.post("/predict", content=chunks, headers=JSON).status_code == 413


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "elsewhere.example"}, 400),
        ({"Host": "127.0.0.1.elsewhere.example"}, 400),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_only_its_own_page_and_programs_may_use_it(client, headers, status):
    response = client.post("/predict", content=b'{"posts": [{}]}', headers=JSON | headers)
    assert response.status_code == status
    assert "access-control-allow-origin" not in response.headers


def test_no_post_reaches_the_log(client, service):
    for post in ({"text": "hush", "created_at": "hush", "lang": "hush"}, {"lat": "hush"}):
        client.post("/predict?text=hush", json={"posts": [post]})
    assert len(service[1].read_text("utf-8").splitlines()) == 1
    assert "hush" not in service[1].read_text("utf-8")


def test_a_failing_model_logs_no_post_either(hearsay, caplog):
    locator = hearsay()
    with TestClient(create_app(locator, ["TestServer"])) as client:
        refusal = client.post("/predict", json={"posts": [{}], "explain": True})
        assert (refusal.status_code, "cannot explain" in refusal.text) == (422, True)
        locator.model.believe = lambda subjects: int(subjects.posts["text"][0])
        assert client.post("/predict", json={"posts": [{"text": "hush"}]}).status_code == 500
    assert "ValueError" in caplog.text
    assert "hush" not in caplog.text


def test_a_port_in_use_is_one_line(hearsay):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(locant.LocantError, match="another --port"):
        serve(hearsay(), port=taken.getsockname()[1])


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(locant.LocantError, match=r'pip install "\.\[serve\]"'):
        serve()
