from django.urls import path

from clusters.views import overview, registrations, signin, software

urlpatterns = [
    path("sign-in/", signin.sign_in, name="sign-in"),
    path("clusters/", overview.cluster_list, name="clusters"),
    path("clusters/register/", registrations.register, name="register"),
    path("clusters/join/", signin.join, name="join"),
    path("clusters/<slug:cluster>/load/", overview.load, name="cluster-load"),
    path("clusters/<slug:cluster>/queue/", overview.whole_queue, name="whole-queue"),
    path("clusters/<slug:cluster>/modules/", software.modules, name="modules"),
    path("clusters/<slug:cluster>/conda/", software.conda_environments, name="conda-environments"),
    path("clusters/<slug:cluster>/test/", registrations.test, name="test-registration"),
    path("clusters/<slug:cluster>/try-key/", registrations.try_key, name="try-key"),
    path("clusters/<slug:cluster>/discard-key/", registrations.discard_key, name="discard-key"),
    path("clusters/<slug:cluster>/disconnect/", registrations.disconnect, name="disconnect"),
    path("clusters/<slug:cluster>/revoke/", registrations.revoke, name="revoke-registration"),
    path("clusters/<slug:cluster>/setup-lines/", registrations.save_setup_lines, name="setup-lines"),
]
