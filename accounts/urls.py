from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from accounts import views
from accounts.forms import LocalSignInForm

local_sign_in = LoginView.as_view(template_name="accounts/local_sign_in.html", form_class=LocalSignInForm)

urlpatterns = [
    path("sign-in/local/", local_sign_in, name="local-sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("tokens/", views.token_list, name="tokens"),
    path("tokens/<int:pk>/revoke/", views.revoke_token, name="revoke-token"),
]
