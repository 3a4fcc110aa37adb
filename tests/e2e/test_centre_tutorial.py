from tests.docs import centre_screenshots


def test_the_tutorial_for_a_centre_names_the_controls_that_lead_to_a_researchers_sign_in(browser, tmp_path):
    reader = centre_screenshots.follow(browser, tmp_path, tmp_path)
    assert not reader.labels_not_met() and not reader.pictures_not_taken()
