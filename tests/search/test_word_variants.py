"""The ways in which one word is written."""

from tests.support.corpus import page


def publish_texts(publish, texts, lang="en"):
    return publish({path: page(path, f"<p>{text}", lang=lang) for path, text in texts.items()})


def test_a_german_page_does_not_change_the_stems_of_english_ones(home, publish):
    english = {"/point": page(1, "<p>The point"), "/pointer": page(2, "<p>The pointer")}
    publish({**english, "/de": page(3, "<p>Die Kinder", lang="de"), "/kind": page(4, "<p>kind")})
    assert (home.found("pointer"), home.found("kinder")) == (["/pointer"], ["/de"])
    assert sorted(home.found("kind")) == ["/de", "/kind"]


def test_a_commands_option_is_searched_for_and_not_left_out(home, publish):
    publish_texts(
        publish,
        {
            "/a": "I like git rebase. Java is in a jar, and psql is in C.",
            "/z": "I run git rebase -i HEAD, then psql [-c command], java -jar app and kill -9.",
        },
    )
    for query in ("git rebase -i", "psql -c", "java -jar", "kill -9", "-i"):
        assert home.found(query)[0] == "/z", query
    assert "⟦git rebase -i⟧" in home.search("git rebase -i")[0].snippet
    assert home.found('"rebase -i"') == ["/z"]
    assert home.found("rebase -jar") == home.found('java -"jar"') == home.found('psql -"c"') == []


def test_joined_split_and_versioned_words_find_each_other(home, publish):
    texts = {
        "/v": "Get v7.3.9 now",
        "/bare": "Get 7.3.9 now",
        "/other": "Get 7.3.10 for python3.11",
        "/hyphen": "Send an e-mail",
        "/email": "Send an email",
        "/split": "A health check",
        "/joined": "A healthcheck",
        "/apart": "Mail me a check for my health",
    }
    publish_texts(publish, texts)
    for query, paths in {
        "7.3.9": {"/v", "/bare"},
        "v7.3.9": {"/v", "/bare"},
        "email": {"/hyphen", "/email"},
        "healthcheck": {"/split", "/joined"},
    }.items():
        results = home.search(query)
        assert set(home.found(query)) == paths, query
        assert all("⟦" in result.snippet and not result.corrected for result in results), query
    assert home.found("3.11") == home.found("python") == ["/other"]
    assert set(home.found("e-mail")[:2]) == {"/hyphen", "/email"}
    assert set(home.found("health check")[:2]) == {"/split", "/joined"}
    assert home.found('"health check"') == ["/split"]


def test_a_word_that_is_only_written_apart_is_not_taken_for_a_typo(home, publish):
    publish_texts(publish, {"/split": "The web hook", "/near": "The webbook"})
    assert [(r.snippet[:14], r.corrected) for r in home.search("webhook")] == [
        ("The ⟦web hook⟧", None)
    ]


def test_a_part_of_a_german_compound_is_found(home, publish):
    texts = {
        "/a": "Der Urlaubsantrag",
        "/b": "Die Donaudampfschifffahrt",
        "/c": "Die Reise und ihre Kosten",
        "/z": "Der Antrag",
    }
    publish_texts(publish, texts, lang="de")
    assert home.found("Antrag") == home.found("Anträge") == ["/z", "/a"]
    assert (home.found("urlaub"), home.found("Dampf")) == (["/a"], ["/b"])
    assert home.search("urlaub")[0].snippet.startswith("Der ⟦Urlaubsantrag⟧")
    assert home.found("Reisekosten") == ["/c"]


def test_an_option_of_two_letters_is_searched_for(home, publish):
    publish_texts(publish, {"/a": "I am to commit a dump", "/z": "commit -am and pg_dump -Fc"})
    assert home.found("commit -am")[0] == home.found("pg_dump -Fc")[0] == "/z"


def test_a_word_that_is_written_apart_still_names_its_page(home, publish):
    publish({"/z": page(1, title="Wi-Fi"), "/a": page(2, "<p>The wifi is near the wifi printer")})
    best = home.search("wifi")[0]
    assert best.url.endswith("/z")
    assert best.explanation["name"] > 0


def test_a_phrase_is_found_on_a_page_that_has_its_word_with_and_without_accents(home, publish):
    publish_texts(publish, {"/both": "We resume work. Send your résumé today"})
    assert home.found('"your résumé today"') == home.found('"we resume work"') == ["/both"]


def test_an_option_is_searched_for_whatever_punctuation_or_value_follows_it(home, publish):
    publish_texts(publish, {"/a": "To rebase java", "/z": "Run rebase -i or java -jar -o=json"})
    for query in (
        "how do I use rebase -i?",
        "rebase -i, please",
        "(rebase -i).",
        "`java -jar`",
        "java -o=json",
    ):
        assert home.found(query)[0] == "/z", query
    assert home.found("rebase -json,") == ["/a"]


def test_a_version_is_not_searched_by_its_parts(home, publish):
    publish_texts(publish, {"/v": "Get v7.3.9 now", "/other": "Steps 3 and 9 of v7"})
    assert home.found("v7.3.9") == home.found("V7.3.9") == ["/v"]
    assert home.found("v8.3.9") == []


def test_a_word_names_the_page_that_has_it_apart_in_the_title_and_joined_in_the_text(home, publish):
    named = page(1, "<p>Turn wifi on", title="Wi-Fi")
    publish({"/z": named, "/a": page(2, "<p>The wifi is near the wifi printer")})
    assert home.found("wifi") == ["/z", "/a"]


def test_a_word_may_start_with_a_particle(home, publish):
    texts = {"/apart": "Who is on-call", "/joined": "The offsite", "/other": "It is invalid"}
    publish_texts(publish, texts)
    assert (home.found("oncall"), home.found("off-site")) == (["/apart"], ["/joined"])
    assert home.found("in valid", exact=True) == []


def test_a_command_with_an_option_finds_the_commands_own_page(home, publish):
    others = {f"/{n}": page(n, f"<p>After commit {n}" * (n % 2)) for n in range(16)}
    manual = page("manual", "<p>The options are -a and -m.", title="commit", size=600)
    stash = page("stash", "<dl><dt id=m>-m<dd>A message for the commit</dl>")
    publish({**others, "/manual": manual, "/stash": stash})
    assert home.found("commit -m")[:2] == ["/manual", "/stash"]
    assert home.found("-m")[0] == "/stash"
