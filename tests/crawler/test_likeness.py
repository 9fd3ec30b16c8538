from netcopy.crawler import likeness
from netcopy.parse.page import Skim


def look(target, text):
    return likeness.of_page(f"http://site.test{target}", text.encode(), Skim(text=text)).look


def numbers(first, count):
    return " ".join(map(str, range(first, first + count)))


def test_what_a_machine_varies_does_not_count():
    one = look("/find/plums", "No plums on Monday, 3rd May 2024-05-03T10:00:00Z, id f3a9c01b")
    assert one == look(
        "/find/figs", "No figs on Friday, 21st June 1999-06-21T11:30:59Z, id 77ab03e1"
    )
    assert one != look("/find/plums", "Ripe plums")


def test_numbers_count_where_they_are_the_content():
    assert look("/a", numbers(500, 40)) != look("/b", numbers(600, 40))
    assert look("/?page=5", numbers(500, 5)) != look("/?page=6", numbers(600, 5))
    assert look("/2024/05", numbers(1974, 100)) == look("/2025/05", numbers(1975, 100))
