from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.lookups import signed_in
from common.rest import read_body
from jobs.models import Subscription
from jobs.notices import subscribing


class SubscriptionSerializer(serializers.ModelSerializer):
    class Meta:
        model = Subscription
        fields = ["address", "unconfirmed_address", "on_start", "on_end", "on_failure"]
        read_only_fields = ["unconfirmed_address"]


class ConfirmationSerializer(serializers.Serializer):
    token = serializers.CharField(help_text="From the link in the e-mail.")


class Notifications(APIView):
    serializer_class = SubscriptionSerializer

    def get(self, request: Request) -> Response:
        """Which news of your jobs you get by e-mail."""
        return Response(SubscriptionSerializer(subscribing.subscription_of(signed_in(request))).data)

    def patch(self, request: Request) -> Response:
        """A new `address` is sent a link, and is `unconfirmed_address` until that is followed."""
        subscription = subscribing.subscription_of(signed_in(request))
        body = read_body(request, SubscriptionSerializer, instance=subscription, partial=True)
        subscribing.change(request._request, subscription, **body.validated_data)
        return Response(SubscriptionSerializer(subscription).data)


class Confirmation(APIView):
    @extend_schema(request=ConfirmationSerializer, responses=SubscriptionSerializer)
    def post(self, request: Request) -> Response:
        """Confirm your address."""
        body = read_body(request, ConfirmationSerializer)
        return Response(
            SubscriptionSerializer(subscribing.confirm(signed_in(request), body.validated_data["token"])).data
        )
