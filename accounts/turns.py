"""The page of a sign-in that waits in line."""

from django import forms

from accounts.throttle import Throttled

CODE_LASTS_SECONDS = 20


def retry_context(form: forms.BaseForm, throttled: Throttled | None) -> dict[str, int]:
    """For `_turn.html`. The browser keeps the password meanwhile, in a page that is never cached."""
    if throttled is None:
        return {}
    form.fields["password"].widget.render_value = True
    # A stale one-time code would only waste the turn.
    is_stale = form.cleaned_data.get("code") and throttled.retry_after > CODE_LASTS_SECONDS
    return {} if is_stale else {"retry_after": throttled.retry_after}
