import hashlib
from pathlib import PurePath
from typing import Any
from xml.parsers import expat

from django import forms
from django.contrib import admin
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from accounts import audit
from portal.models import Centre, today

MAX_LOGO_BYTES = 512 * 1024
# By suffix: the media type, and what a file of that kind has near its start.
LOGO_KINDS = {
    ".png": ("image/png", b"\x89PNG"),
    ".jpg": ("image/jpeg", b"\xff\xd8\xff"),
    ".jpeg": ("image/jpeg", b"\xff\xd8\xff"),
    ".webp": ("image/webp", b"WEBP"),
    ".svg": ("image/svg+xml", b"<svg"),
}


def _check_xml(content: bytes) -> None:
    """A browser would show a broken image, and not say why."""
    try:
        expat.ParserCreate().Parse(content, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        message = _("This SVG is damaged, or is not in the encoding that it declares: %(detail)s")
        raise forms.ValidationError(message, params={"detail": error}) from error


class CentreForm(forms.ModelForm):
    new_logo = forms.FileField(label=_("Logo"), required=False, help_text=_("PNG, JPEG, WebP or SVG, up to 512 KB."))
    remove_logo = forms.BooleanField(label=_("Remove the logo"), required=False)

    class Meta:
        model = Centre
        fields = ["name", "support_contact", "help_url", "announcement", "announced_from", "announced_until"]
        widgets = {"announcement": forms.Textarea({"rows": 3, "cols": 90})}

    def clean_new_logo(self) -> tuple[bytes, str] | None:
        file: UploadedFile | None = self.cleaned_data["new_logo"]
        if file is None:
            return None
        content, kind = file.read(MAX_LOGO_BYTES + 1), LOGO_KINDS.get(PurePath(file.name or "").suffix.lower())
        if len(content) > MAX_LOGO_BYTES:
            raise forms.ValidationError(_("A logo may have at most 512 KB."))
        if kind is None or kind[1] not in content[:4096]:
            raise forms.ValidationError(_("This is not a PNG, JPEG, WebP or SVG image, or its name says otherwise."))
        if kind == LOGO_KINDS[".svg"]:
            _check_xml(content)
        return content, kind[0]

    def clean(self) -> None:
        """A new text is not to inherit the days of an old one that has passed."""
        super().clean()
        if "announcement" in self.changed_data and "announced_from" not in self.changed_data:
            first = self.cleaned_data.get("announced_from")
            self.cleaned_data["announced_from"] = first and max(first, today())

    def save(self, commit: bool = True) -> Any:
        if logo := self.cleaned_data["new_logo"] or (self.cleaned_data["remove_logo"] and (b"", "")):
            self.instance.logo, self.instance.logo_type = logo
            self.instance.logo_digest = hashlib.sha256(logo[0]).hexdigest()[:16] if logo[0] else ""
        return super().save(commit)


@admin.register(Centre)
class CentreAdmin(admin.ModelAdmin):
    form = CentreForm
    fieldsets = [
        (None, {"fields": ["name", "new_logo", "remove_logo", "support_contact", "help_url"]}),
        (_("Announcement"), {"fields": ["announcement", "announced_from", "announced_until"]}),
    ]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_change_permission(request)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_change_permission(request):
            return super().changelist_view(request, extra_context)
        return redirect("admin:portal_centre_change", Centre.objects.get_or_create()[0].pk)

    def save_model(self, request: HttpRequest, obj: Centre, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        audit.record("site_changed", kind="centre", change="changed", fields=form.changed_data)
