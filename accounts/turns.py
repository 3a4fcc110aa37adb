"""The page of a sign-in that waits in line."""

from django import forms

from accounts.throttle import Throttled


def retry_context(form: forms.BaseForm, throttled: Throttled | None) -> dict[str, int]:
    """For `_turn.html`. The browser keeps the password meanwhile, in a page that is never cached."""
    if throttled is None:
        return {}
    form.fields["password"].widget.render_value = True
    return {"retry_after": throttled.retry_after}
