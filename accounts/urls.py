from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path
from django.views.i18n import set_language

from accounts import passwords, views

urlpatterns = [
    path("sign-in/local/", views.LocalSignIn.as_view(), name="local-sign-in"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("password/", passwords.change_password, name="password"),
    path("preferences/", views.preferences, name="preferences"),
    path("language/", login_not_required(set_language), name="set-language"),
    path("tokens/", views.token_list, name="tokens"),
    path("tokens/<int:pk>/revoke/", views.revoke_token, name="revoke-token"),
]
