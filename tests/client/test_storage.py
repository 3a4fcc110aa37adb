from portal_client import storage


def test_two_submissions_side_by_side_get_different_slots_and_a_later_one_the_first_again(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with storage.own_slot() as first, storage.own_slot() as second:
        assert (first, second) == (0, 1)
    with storage.own_slot() as later:
        assert later == 0
