"""Answers that SeaweedFS does not give, in the words of Amazon's API reference."""

import ssl

import pytest
import trustme

from netcopy.errors import NetcopyError
from netcopy.store import Store, StoreUnavailableError, digest, s3_client
from tests.support.web import Reply

PATH = "netcopy/a/b/dot/in/a.htm"


def failure(status, code, more=""):
    return Reply(f"<Error><Code>{code}</Code><Message>No.</Message>{more}</Error>", status)


class Bucket:
    """Keeps objects with their metadata, and honours If-None-Match."""

    def __init__(self):
        self.objects = {}
        self.lost_responses = 0

    def __call__(self, hit):
        if hit.method == "PUT":
            if hit.path in self.objects:
                return failure(412, "PreconditionFailed")
            self.objects[hit.path] = hit
            self.lost_responses -= 1
            return Reply(status=502 if self.lost_responses >= 0 else 200, headers={"ETag": '"1"'})
        if hit.method == "POST":
            return failure(501, "NotImplemented")
        if hit.method == "DELETE":
            del self.objects[hit.path]
            return Reply(status=204)
        if not (put := self.objects.get(hit.path)):
            return failure(404, "NoSuchKey")
        metadata = {name: value for name, value in put.headers.items() if "-meta-" in name}
        return Reply(put.body, headers={"ETag": '"1"', **metadata})


@pytest.fixture
def store_at(home):
    def make(server, **settings):
        home.configure(store__url=server.url("/pages"), store__access_key="ours")
        home.configure(store__secret_key="secret", **settings)
        return Store(home.settings)

    return make


def save(store):
    return store.save("http://ab.in/a.htm", b"plum", digest(b"plum"))


def test_a_put_whose_response_was_lost_makes_one_file(serve, store_at):
    bucket = Bucket()
    store = store_at(serve(fallback=bucket))
    bucket.lost_responses = 1
    assert save(store) == PATH
    assert list(bucket.objects) == [f"/pages/{PATH}"]
    assert save(store) != PATH  # the same bytes, but another version's

    bucket.lost_responses = 1
    assert store.write("packs/ab/c.pack", b"pack") == "packs/ab/c.pack"


def test_a_store_without_bulk_deletion_can_delete(serve, store_at):
    bucket = Bucket()
    store = store_at(serve(fallback=bucket))
    store.discard(save(store))
    assert bucket.objects == {}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (failure(301, "PermanentRedirect"), "another region; set store.region$"),
        (
            failure(400, "AuthorizationHeaderMalformed", "<Region>eu-west-1</Region>"),
            "set store.region to eu-west-1",
        ),
    ],
)
def test_a_wrong_region_is_named(serve, store_at, reply, cause):
    store = store_at(serve(fallback=lambda hit: reply))
    for action in (save, lambda _: store.read_part(PATH), lambda _: store.stamp(PATH)):
        with pytest.raises(StoreUnavailableError, match=cause):
            action(store)


def test_a_denied_request_names_the_permission(serve, store_at):
    store = store_at(serve(fallback=lambda hit: failure(403, "AccessDenied")))
    for permission, action in (
        ("s3:PutObject", lambda: save(store)),
        ("s3:DeleteObject", lambda: store.discard(PATH)),
        ("s3:ListBucket", lambda: list(store.all_paths())),
        ("s3:ListBucket, without which a missing file", lambda: store.stamp(PATH)),
        ("s3:GetObject", lambda: store.read_part(PATH)),
    ):
        with pytest.raises(StoreUnavailableError, match=f"denied; the keys need .*{permission}"):
            action()


def test_a_bad_certificate_is_named_and_the_remedy_works(serve, store_at, monkeypatch, tmp_path):
    monkeypatch.setitem(s3_client._RETRIES, "max_retries", 0)
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    server = serve(fallback=Bucket(), address="127.0.0.1", tls=context)
    with pytest.raises(StoreUnavailableError, match=r"certificate .*UnknownIssuer.*SSL_CERT_FILE"):
        save(store_at(server))

    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert save(store_at(server)) == PATH


def test_settings_win_over_aws_variables(serve, store_at, monkeypatch):
    ours, theirs = serve(fallback=Bucket()), serve(fallback=Bucket())
    variables = {
        **dict.fromkeys(("ENDPOINT", "ENDPOINT_URL", "ENDPOINT_URL_S3"), theirs.origin),
        **dict.fromkeys(("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"), "theirs"),
        **dict.fromkeys(("REGION", "DEFAULT_REGION", "BUCKET"), "theirs"),
        **dict.fromkeys(("VIRTUAL_HOSTED_STYLE_REQUEST", "SKIP_SIGNATURE"), "true"),
        "CONDITIONAL_PUT": "disabled",
    }
    for name, value in variables.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    save(store_at(ours, store__region="here"))

    [put] = ours.hits
    assert (put.path, theirs.hits) == (f"/pages/{PATH}", [])
    assert "Credential=ours/" in put.headers["Authorization"]
    assert "/here/s3/" in put.headers["Authorization"]
    assert "theirs" not in str(put.headers)


def test_one_key_without_the_other_is_refused(home):
    home.configure(store__url="http://127.0.0.1:1/pages", store__secret_key="secret")
    with pytest.raises(NetcopyError, match="go together"):
        Store(home.settings)
