from django import template
from django.conf import settings
from django.urls import reverse

register = template.Library()


@register.simple_tag(takes_context=True)
def single_sign_on_url(context: template.RequestContext, route: str) -> str:
    """Empty if that way in is off. It is for a link: the policy's form-action stops a form that leads off the site."""
    if not settings.OIDC_ISSUER or (route == "single-sign-on-admin" and not settings.OIDC_ADMIN_GROUP):
        return ""
    wanted = context.request.GET.get("next")
    return reverse(route, query={"next": wanted} if wanted else None)
