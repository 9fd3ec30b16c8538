"""Every route under schemathesis, signed in as the operator: `routes.py SECONDS SEED`.

No bot runs, so the seeds that it adds are never fetched, and the routes that fetch a URL themselves
are left out. No answer may be a server error, and those of the API must agree with its description.
"""

import itertools
import sys
import tempfile
import time
from pathlib import Path

sys.path += [str(Path(__file__).parents[1]), str(Path(__file__).parents[1] / "faults")]

import hypothesis
import requests
import schemathesis
from fastapi.openapi.utils import get_openapi
from harness import web_server
from homes import Capture, Home, write_warc
from hypothesis import strategies as st
from samples import SAMPLES
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from netcopy.access import logins
from netcopy.web.app import ROUTERS

URL = "http://a.test/plum"
_LEFT_OUT = ("/logout", "/admin/save", "/api/save")
_EXAMPLES = 12  # of each route, in each round
# Random text would seldom name a page, a time or an operator.
_PIECES = (
    *(URL, "a.test", "plum", "Pflaume", "indexed", "2020", "20200101", "id_/", "im_/", "*/", "/"),
    *("timemap/link/", "site:", "+site:", "intitle:", "lang:", "after:", '"', "-", " OR ", " "),
    *("\0", "%", "\\", "9" * 30, "0000", "[", ":", "梅"),
)
_TEXTS = st.lists(st.sampled_from(_PIECES) | st.text(max_size=3), min_size=1, max_size=8).map(
    "".join
)


def _fuzz(
    operation: schemathesis.APIOperation, origin: str, session: requests.Session, seed: int
) -> int:
    token, sent = session.get(f"{origin}/").text.partition('name="token" value="')[2][:64], []
    modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=_EXAMPLES,
        deadline=None,
        database=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(modes[0] if seed % 2 else st.one_of(modes), st.data())
    def ask(case: schemathesis.Case, data: st.DataObject) -> None:
        for values in (case.query, case.path_parameters, case.body):
            for name in values if isinstance(values, dict) else ():
                if isinstance(values[name], str) and data.draw(st.booleans()):
                    values[name] = data.draw(_TEXTS)
        if isinstance(case.body, dict) and not operation.path.startswith("/api/"):
            case.body["token"] = token
        sent.append(case.call(origin, session=session, allow_redirects=False, timeout=30))
        checks = [not_a_server_error]
        # schemathesis cannot read the schema of a tuple, which completions are.
        if operation.path.startswith("/api/") and operation.path != "/api/suggest":
            checks.append(response_schema_conformance)
        case.validate_response(sent[-1], checks=checks)

    ask()
    return len(sent)


def main(seconds: int, first_seed: int) -> None:
    routes = [route for router in ROUTERS for route in router.routes if route.path not in _LEFT_OUT]
    schema = schemathesis.openapi.from_dict(get_openapi(title="All", version="1", routes=routes))
    settings = 'embedder.model = "none"\nweb.wrong_secrets_per_minute = 0'
    with tempfile.TemporaryDirectory() as folder, Home(Path(folder, "home"), settings) as home:
        body = SAMPLES["archive"][0].replace(b"noarchive", b"all")
        captures = [Capture(URL, hour, body + b"<p>plum" * hour) for hour in range(3)]
        warc = write_warc(Path(folder, "pages.warc"), captures)
        home.run("import", warc)
        with (
            web_server(home.folder) as origin,
            requests.Session() as session,
            home.connect() as conn,
        ):
            session.trust_env = False
            secret = logins.get_secret(conn, logins.Role.operator)
            session.post(f"{origin}/login", {"secret": secret}).raise_for_status()
            deadline, sent = time.monotonic() + seconds, 0
            for seed in itertools.count(first_seed):
                operations = (each.ok() for each in schema.get_all_operations())
                sent += sum(_fuzz(each, origin, session, seed) for each in operations)
                conn.execute("UPDATE site SET trapper = false")  # or little would be left to find
                if time.monotonic() > deadline:
                    break
    print(sent, "requests")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
