from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path
from django.views.i18n import set_language

from accounts import local_sign_in, passwords, second_factor_pages, views

urlpatterns = [
    path("sign-in/local/", local_sign_in.LocalSignIn.as_view(), name="local-sign-in"),
    path("sign-in/local/code/", local_sign_in.ask_for_code, name="local-code"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("password/", passwords.change_password, name="password"),
    path("second-factor/", second_factor_pages.second_factor_page, name="second-factor"),
    path("second-factor/off/", second_factor_pages.turn_off, name="second-factor-off"),
    path("preferences/", views.preferences, name="preferences"),
    path("language/", login_not_required(set_language), name="set-language"),
    path("tokens/", views.sessions_and_tokens, name="tokens"),
    path("tokens/<int:pk>/revoke/", views.revoke_token, name="revoke-token"),
    path("sessions/end-others/", views.end_other_sessions, name="end-other-sessions"),
    path("sessions/<slug:digest>/end/", views.end_session, name="end-session"),
]
