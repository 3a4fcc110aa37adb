"""Steps that many stories in the browser share."""

from tests.support import lab


def upload(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def sign_in(page, portal, login):
    page.goto(portal.url)
    page.get_by_label("Login").fill(login)
    page.get_by_label("Password").fill(lab.password(login))
    page.get_by_role("button", name="Sign in").click()


def register(page, portal, login):
    """Without a key, so that nothing stays in the lab's authorized_keys."""
    sign_in(page, portal, login)
    page.get_by_label("Follow my jobs").uncheck()
    with page.expect_navigation():
        page.get_by_role("button", name="Save").click()


def open_form(page, application, name):
    page.get_by_role("link", name="+ Job Submission").click()
    page.get_by_role("link", name=application, exact=True).click()
    page.get_by_label("Job name").fill(name)


def submit(page):
    page.get_by_role("button", name="Submit", exact=True).click()


def drop(page, target, *paths):
    """As from the desktop's file manager, folders included."""
    target.scroll_into_view_if_needed()
    box, browser = target.bounding_box(), page.context.new_cdp_session(page)
    event = {
        "x": box["x"] + 5,
        "y": box["y"] + 5,
        "data": {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1},
    }
    for kind in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": kind, **event})
