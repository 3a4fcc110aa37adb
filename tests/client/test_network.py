import pytest

from portal_client import network
from portal_client.errors import Failure, Refused


@pytest.mark.parametrize("url", ["http://portal.invalid", "http://localhost.invalid", "http://127.0.0.1.invalid:80"])
def test_plain_http_is_refused_except_to_loopback(url):
    with pytest.raises(Failure, match="plain text"):
        network.portal_url(url)
    assert network.portal_url("http://[::1]:8000/") == "http://[::1]:8000"


def test_an_address_has_one_spelling():
    spellings = ["Portal.invalid", "https://portal.invalid:443/", "https://portal.invalid/api/v1/"]
    assert {network.portal_url(each) for each in spellings} == {"https://portal.invalid"}


def test_the_portal_is_asked_for_the_users_language(alice, wire):
    alice.environment |= {"LANG": "pt_BR.UTF-8", "LANGUAGE": "fr:pt_BR"}
    alice("jobs")
    assert b"Accept-Language: fr, pt-BR\r\n" in wire.sent


def test_being_throttled_says_how_long_to_wait_and_is_not_retried():
    refusal = Refused(429, {"detail": "Too many.", "code": "too_many"}, "60")
    assert (refusal.message, refusal.is_passing) == ("Too many. Try again in 60 s.", False)
