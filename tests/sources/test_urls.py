import pytest

from engine.sources.urls import page_url


@pytest.mark.parametrize(
    ("written", "page"),
    [
        ("https://a.example/p#:~:text=Padel%20grew", "https://a.example/p"),
        ("https://a.example/p#top", "https://a.example/p"),
        (r"https://a.example/Padel\_\(sport\)", "https://a.example/Padel_(sport)"),
        ("https://a.example/?a=1&amp;b=2", "https://a.example/?a=1&b=2"),
        ("https://a.example/?a=1&#38;b=2#c", "https://a.example/?a=1&b=2"),
        (" https://a.example/p\n", "https://a.example/p"),
    ],
)
def test_fragment_and_markup_go(written, page):
    assert page_url(written) == page


@pytest.mark.parametrize(
    "url",
    [
        "https://a.example/?a=1&copy=2&region=eu",
        "https://a.example/?a=1&region;x",
        "HTTP://A.example:80/a%20b//c/?utm_source=x",
        "https://a.example/パデル",
        "https://[broken",
    ],
)
def test_the_rest_stays_as_written(url):
    assert page_url(url) == url
