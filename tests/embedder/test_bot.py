"""The embedder, with the real default model, and what search makes of its vectors."""

import random
import re
import socket

import numpy as np
import psycopg
import pytest

from netcopy import reports
from netcopy.crawler.seeds import manage
from netcopy.embedder import excerpts, model_files
from netcopy.embedder.model import Model
from netcopy.embedder.quantization import from_planes
from netcopy.embedder.query_encoder import QueryEncoder
from netcopy.indexer import rebuild
from tests.support.corpus import page, with_front
from tests.support.models import DEFAULT, toy_model
from tests.support.web import Reply, html
from tests.web.serving import Web

HANDBOOK = {
    "/leave": html(
        "Holidays", "Staff get 25 paid days off a year. Book your holiday in the portal."
    ),
    "/expenses": html("Expenses", "We reimburse travel and hotel costs. Keep your receipts."),
    "/laptop": html("Broken laptops", "The help desk repairs or replaces a damaged computer."),
    "/canteen": html("The canteen", "Hot meals, soup and salads are served from noon."),
    "/parking": html("Parking", "Leave your car in the garage, and bicycles in the rack."),
}
QUESTIONS = {
    "how much vacation can I take": "/leave",
    "get money back for a business trip": "/expenses",
    "where do I eat lunch": "/canteen",
    "my notebook screen is cracked and needs fixing": "/laptop",
}


@pytest.fixture
def handbook(home, publish):
    site = publish(HANDBOOK)
    home.configure(embedder__model=DEFAULT)
    home.embed()
    return site


def meaning(home):
    return reports.status(home.conn, home.settings).meaning


def test_pages_are_found_by_meaning_in_plain_sql_and_by_the_models_vector(home, handbook):
    encoder = QueryEncoder(home.folder)
    for question, path in QUESTIONS.items():
        for vector in (None, encoder.encode(home.conn, question)):
            best = home.search(question, query_vector=vector)[0]
            assert (best.url, best.corrected) == (handbook.url(path), None), question
            assert best.explanation["meaning"] > 0 == best.explanation["text"]
            assert sum(best.explanation.values()) == pytest.approx(best.score, abs=1e-6)
            assert best.snippet
    assert home.found("where do I eat lunch -soup site:example.org") == []
    assert "/canteen" not in home.found("where do I eat lunch -soup")
    assert home.found("xylophone") == home.found('"eat lunch"') == []
    assert meaning(home) == f"5 of the pages embedded with {DEFAULT}"
    with pytest.raises(psycopg.DataError, match="384 numbers"):
        home.search("lunch", query_vector=[1, 2])
    for useless in (0, float("nan"), float("inf")):
        assert home.found("soup", query_vector=[useless] * 384) == ["/canteen"]


def test_in_a_question_the_word_sum_counts_less_than_a_vector_that_is_given(home, handbook):
    question = "get money back for a business trip"
    [(word_sum,)] = home.conn.execute("SELECT word_sum(parse_query(%s), 384)", (question,))
    summed, given = (home.search(question, query_vector=each)[0] for each in (None, word_sum))
    assert summed.url == given.url
    assert 0 < summed.explanation["meaning"] < given.explanation["meaning"]


def test_in_a_long_question_a_page_gains_by_being_like_the_best_results(home, handbook):
    stored = (
        "SELECT url, signs::text, low_planes::text[] FROM page_vector JOIN page ON id = page_id"
    )
    vectors = {url: from_planes([signs, *low]) for url, signs, low in home.sql(stored)}
    # This vector is equally near to all pages, so that all are found.
    between = np.linalg.pinv(list(vectors.values())).sum(axis=1)

    def gains(query):
        own = """
            SELECT url, meaning_score(cosine, q.length, true)
            FROM parse_query(%s) q, scored_candidates(q, quantized(%s::real[]), 10)"""
        before = dict(home.sql(own, query, between.tolist()))
        found = home.search(query, query_vector=between)
        return {each.url: each.explanation["meaning"] - before[each.url] for each in found}

    assert list(gains("hotel travel receipts").values()) == pytest.approx([0] * 5, abs=1e-6)
    gained = gains("reimburse travel hotel costs receipts paid holiday portal car garage")
    best = dict(zip(gained, (1, 2**-0.5, 3**-0.5), strict=False))
    assert len(gained) == 5
    for url, gain in gained.items():
        others = {other: weight for other, weight in best.items() if other != url}
        cosines = [vectors[url] @ vectors[other] for other in others]
        assert gain == pytest.approx(0.75 * np.average(cosines, weights=[*others.values()]), 1e-3)


def test_a_page_s_opening_keeps_its_share_of_the_vector_however_long_the_page_is(home):
    model = Model(model_files.find(DEFAULT, home.folder, download=True))
    opening, later = "The canteen. Hot meals are served from noon.", "Leave your car in the garage."
    alone, short, long = excerpts.page_vectors(
        model, [excerpts.Excerpts(opening, [later] * count) for count in (0, 1, 6)]
    )
    assert long == pytest.approx(short, abs=1e-5)
    assert 0.7 < alone @ long < 0.95


def test_the_web_server_passes_the_models_vector_and_says_when_results_are_weak(home, handbook):
    question, web = "where do I eat lunch", Web(home)
    try:
        vector = QueryEncoder(home.folder).encode(home.conn, question)
        found = web.get("/api/search", q=f"{question} -zq site:{handbook.name}").json()
        weak = web.get("/search", q="rack of lamb recipe with red wine and garlic").text
    finally:
        web.close()
    assert found["results"][0]["score"] == home.search(question, query_vector=vector)[0].score
    assert found["results"][0]["score"] != home.search(question)[0].score
    assert "only loosely related" in weak


def test_only_changed_pages_are_embedded_again_and_a_removed_one_is_forgotten(
    home, handbook, monkeypatch
):
    read, pick = [], excerpts.pick
    monkeypatch.setattr(excerpts, "pick", lambda page: (read.append(page.own_title), pick(page))[1])
    rebuild.start(home.conn, home.settings)
    home.index()
    assert home.found("where do I eat lunch")[0] == "/canteen"
    handbook.pages["/canteen"] = html("Zqgym", "Weights and treadmills are in the basement.")
    handbook.pages["/laptop"] = Reply("", 410)
    home.recrawl()
    assert "/canteen" not in home.found("where do I eat lunch")
    home.embed()
    assert read == ["Zqgym"]
    assert home.found("a place to exercise and get fit")[0] == "/canteen"
    assert "/laptop" not in home.found("my notebook screen is cracked and needs fixing")

    own_word = "SELECT FROM word_vector WHERE spelling = 'zqgym'"
    assert home.sql(own_word)
    url = handbook.url("/canteen")
    manage.purge(home.conn, home.settings, manage.remove(home.conn, home.settings, url))
    home.index()
    assert (home.sql(own_word), len(home.sql("SELECT FROM page_vector"))) == ([], 3)


def test_a_word_keeps_its_vector_only_while_a_page_is_about_it(home, handbook):
    own_words = "SELECT spelling FROM word_vector WHERE spelling LIKE 'zq%'"
    for title in ("Zqgym", "Zqpool"):
        handbook.pages["/canteen"] = html(title, "It is in the basement.")
        home.recrawl()
        home.embed()
        assert home.sql(own_words) == [(title.lower(),)]


def test_a_page_in_another_language_ranks_no_worse_than_without_the_model(home, publish):
    german = "<html lang=de><title>Hotel</title><p>Das Hotel und das Portal und der Laptop."
    publish(HANDBOOK | {"/de": german})
    queries = [
        "hotel",
        "hotel portal",
        "laptop",
        "hotel costs travel receipts",
        "book a hotel portal",
    ]
    before = [home.found(query).index("/de") for query in queries]
    home.configure(embedder__model=DEFAULT)
    home.embed()
    assert len(home.sql("SELECT FROM page_vector")) == 5
    after = [home.found(query).index("/de") for query in queries]
    assert all(now <= then for now, then in zip(after, before, strict=True))


def test_pages_without_a_vector_do_not_skew_the_feedback(home, publish):
    question = "reimburse travel hotel costs receipts taxi flight train meals conference"
    english = [
        "We reimburse travel and hotel costs, a flight, a train or a taxi. Keep your receipts.",
        "We reimburse travel and hotel costs, a flight or a train. Ask your manager first.",
        *(f"We reimburse travel and hotel costs, or a flight, to office {n}." for n in range(4)),
    ]
    german = "<p>Das ist der und die {} " + " und ".join(sorted(question.split()[:8]))
    publish(
        {f"/en{n}": html(f"Rule {n}", text) for n, text in enumerate(english)}
        | {f"/{n}": f"<html lang=de><title>{n}</title>{german.format(n)}" for n in ("ab", "zu")}
    )
    before = home.search(question)
    home.configure(embedder__model=DEFAULT)
    home.embed()
    assert home.found(question).index("/en0") == 2
    assert home.search(question)[0].explanation["feedback"] == pytest.approx(
        before[0].explanation["feedback"], rel=0.1
    )


def test_another_model_embeds_anew_and_none_turns_meaning_off(home, handbook):
    toy_model(home.folder / "toy")
    home.configure(embedder__model="toy")
    home.embed()
    assert home.sql("SELECT length(signs), count(*) FROM page_vector GROUP BY 1") == [(33, 5)]
    assert home.search("hot meals soup salads")[0].explanation["meaning"] > 0
    assert len(QueryEncoder(home.folder).encode(home.conn, "soup")) == 33

    home.configure(embedder__model="None")
    home.embed()
    assert home.found("where do I eat lunch") == []
    assert meaning(home).startswith('off, since embedder.model is "none"')


def test_without_the_hub_all_else_works_and_status_says_why(home, serve, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{closed.getsockname()[1]}"
        home.environ |= {
            "HF_ENDPOINT": hub,
            "HF_HOME": str(tmp_path),
            "HF_HUB_CACHE": str(tmp_path),
        }
        home.configure(embedder__model=DEFAULT)
        done = home.run("up", "--once", "--delay", 0, serve({"/": HANDBOOK["/leave"]}).url())
        alone = home.run("embedder", "--once")
    assert (done.returncode, alone.returncode, home.found("holiday")) == (0, 1, ["/"])
    for output in (done.stderr, alone.stderr, home.run("status").stdout):
        assert "could not be downloaded" in output
        assert "Traceback" not in output


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("./missing", "there is no folder"),
        ("empty", "must hold tokenizer.json"),
        ("damaged", "not those of an embedding model"),
        ("not a name!", "neither a folder nor a name"),
    ],
)
def test_a_bad_model_is_named_in_status(home, model, cause):
    (home.folder / "empty").mkdir(parents=True)
    (toy_model(home.folder / "damaged") / "model.onnx").write_text("<html>")
    home.configure(embedder__model=model)
    home.embed()
    assert cause in meaning(home)


def test_the_jobs_of_a_dead_embedder_are_taken_over(home, publish):
    publish(HANDBOOK)
    home.configure(embedder__model=toy_model(home.folder / "toy"))
    home.embed()
    home.conn.execute(
        "DELETE FROM page_vector; INSERT INTO ready_to_embed"
        " SELECT document_id, -1, now() + '1 day' FROM outline"
    )
    home.embed()
    assert len(home.sql("SELECT FROM page_vector")) == 5


def test_paging_with_vectors_neither_repeats_nor_skips_a_result(home, publish):
    choose, words = random.Random(1), re.findall(r"[a-z]{4,}", " ".join(QUESTIONS) + str(HANDBOOK))
    publish({f"/{n}": html(f"No. {n}", " ".join(choose.sample(words, 9))) for n in range(90)})
    home.configure(embedder__model=DEFAULT)
    home.embed()
    query = "where do staff book a business trip"
    paged = [path for skip in range(0, 40, 10) for path in home.found(query, skip=skip)]
    assert len(paged) > 24
    assert paged == home.found(query, limit=40)


def test_meaning_has_its_say_in_which_pages_are_scored_exactly(home, publish):
    logs = {f"/{n}": html(f"Bug {n}", f"The parser x{n} has a memory leak") for n in range(9)}
    publish(
        logs | {"/tap": html("Plumbing", "Tighten the tap to stop a leak of water at the sink")}
    )
    home.configure(embedder__model=DEFAULT)
    home.embed()
    vector = QueryEncoder(home.folder).encode(home.conn, "water drips from the kitchen faucet")
    ordered = """
        SELECT url FROM parse_query('leak') q,
            select_candidates(q, q.terms, 12, quantized(%s::real[])),
            unnest(chosen) WITH ORDINALITY AS found (id, nth)
        JOIN document USING (id) JOIN page ON page.id = page_id ORDER BY nth"""
    assert home.sql(ordered, None)[-1].url.endswith("/tap")
    assert home.sql(ordered, vector)[0].url.endswith("/tap")


def test_a_page_is_embedded_anew_when_part_of_it_becomes_the_site_s_template(home, publish):
    def vector():
        return home.sql("SELECT * FROM page_vector ORDER BY page_id LIMIT 1")

    def shop(count):
        notice = "We ship plums and pears to all of Europe. "
        return {f"/{n}": page(n, f"<p>{notice}", size=9) for n in range(count)}

    site = publish(shop(2))
    home.configure(embedder__model=DEFAULT)
    home.embed()
    with_notice = vector()
    site.pages |= with_front(shop(8))
    home.recrawl()
    home.embed()
    assert vector() != with_notice
    assert vector()[0].page_id == with_notice[0].page_id
