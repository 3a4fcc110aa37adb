from django.contrib.auth.views import LogoutView
from django.urls import path

from accounts import views

urlpatterns = [
    path("sign-in/local/", views.LocalSignIn.as_view(), name="local-sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("tokens/", views.token_list, name="tokens"),
    path("tokens/<int:pk>/revoke/", views.revoke_token, name="revoke-token"),
]
