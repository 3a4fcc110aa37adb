from django import forms
from django.utils.translation import gettext_lazy as _

from colleagues.help import asking, drafts


class ShareForm(forms.Form):
    kind = forms.ChoiceField(
        label=_("Share with"),
        choices=[("user", _("A user")), ("group", _("A Unix group"))],
        initial="user",
        widget=forms.RadioSelect,
    )
    name = forms.CharField(
        label=_("Their login, or the group's name"),
        max_length=255,
        widget=forms.TextInput({"autocapitalize": "none", "spellcheck": "false", "list": "groups", "placeholder": ""}),
    )


class HelpForm(forms.Form):
    draft = forms.CharField(widget=forms.HiddenInput)
    message = forms.CharField(
        label=_("What did you expect, and what happened?"),
        max_length=asking.MAX_MESSAGE,
        widget=forms.Textarea({"rows": 4, "placeholder": ""}),
    )
    parts = forms.MultipleChoiceField(choices=[(name, name) for name in drafts.OPTIONAL], required=False)
