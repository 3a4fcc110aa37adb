"""The user's choice of e-mail."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from accounts.lookups import signed_in
from common.problems import Problem
from jobs.models import Subscription
from jobs.notices import subscribing


class SubscriptionForm(forms.ModelForm):
    to = forms.EmailField(
        label=gettext_lazy("Address"), required=False, max_length=254, help_text=gettext_lazy("Empty for no e-mail.")
    )

    class Meta:
        model = Subscription
        fields = ["to", "on_start", "on_end", "on_failure"]


def choose(request: HttpRequest) -> HttpResponse:
    subscription = subscribing.subscription_of(signed_in(request))
    initial = {"to": subscription.unconfirmed_address or subscription.address}
    form = SubscriptionForm(request.POST or None, instance=subscription, initial=initial)
    if form.is_valid():
        try:
            subscribing.change(request, subscription, form.cleaned_data["to"])
        except Problem as problem:
            form.add_error("to", problem.message)
        else:
            messages.success(request, _("Your choices were saved."))
            return redirect("notifications")
    context = {"form": form, "subscription": subscription, "is_available": subscribing.is_available()}
    return render(request, "notices/choose.html", context)


def confirm(request: HttpRequest) -> HttpResponse:
    subscription = subscribing.confirm(signed_in(request), request.GET.get("token", ""))
    messages.success(request, _("News of your jobs now goes to %s.") % subscription.address)
    return redirect("notifications")
