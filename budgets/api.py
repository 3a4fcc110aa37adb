from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from budgets import disks, forecast, reading
from budgets.models import Budget
from clusters import access
from clusters.lookups import own_registration
from clusters.schedulers.allocations import HOLDERS, RESOURCES, Allocations, Share
from common.rest import read_body
from jobs.api.submissions import DraftSerializer
from jobs.planning import checks


class LimitSerializer(serializers.Serializer):
    resource = serializers.ChoiceField(RESOURCES)
    holder = serializers.CharField(help_text=f"Whose limit it is: {', '.join(HOLDERS)}.")
    name = serializers.CharField(help_text="Of that holder.")
    limit_minutes = serializers.IntegerField()
    used_minutes = serializers.IntegerField()
    reserved_minutes = serializers.IntegerField(help_text="What running jobs may still take.")
    left_minutes = serializers.IntegerField()


class AccountUseSerializer(serializers.Serializer):
    account = serializers.CharField()
    login = serializers.CharField(help_text="Empty for a whole account.")
    queue = serializers.CharField(help_text="Empty unless it is for one queue only.")
    used_minutes = serializers.SerializerMethodField(help_text="By resource.")
    limits = LimitSerializer(many=True, help_text="Its own, and those of the accounts above it.")

    def get_used_minutes(self, share: Share) -> dict[str, int]:
        return {resource: share.used_minutes.get(resource, 0) for resource in RESOURCES}


class OwnAccountUseSerializer(AccountUseSerializer):
    left = serializers.SerializerMethodField(help_text="For each limited resource, the limit that counts.")
    hides_limits = serializers.BooleanField(help_text="The cluster does not show you the accounts above.")

    @extend_schema_field(LimitSerializer(many=True))
    def get_left(self, share: Share) -> Any:
        allocations: Allocations = self.context["budget"].allocations
        return LimitSerializer(allocations.limits_of(share), many=True).data


class CoordinatedAccountSerializer(AccountUseSerializer):
    members = AccountUseSerializer(many=True)


class AllocationsSerializer(serializers.Serializer):
    accounts = OwnAccountUseSerializer(many=True, source="own")
    default_account = serializers.CharField()
    qos_limits = LimitSerializer(many=True, help_text="For a job with that QOS, in place of its account's.")
    coordinated = CoordinatedAccountSerializer(many=True, help_text="The accounts whose coordinator you are.")
    is_enforced = serializers.BooleanField()
    reset_period = serializers.CharField(help_text="daily, weekly, monthly, quarterly, yearly, or empty.")
    half_life_seconds = serializers.IntegerField(allow_null=True, help_text="Of past use.")


class QuotaSerializer(serializers.Serializer):
    holder = serializers.CharField(help_text=f"Whose quota it is: {', '.join(disks.HOLDERS)}.")
    unit = serializers.ChoiceField(["bytes", "files"])
    used = serializers.IntegerField()
    limit = serializers.IntegerField(help_text="The soft limit, if there are two.")
    hard_limit = serializers.IntegerField(allow_null=True)
    left = serializers.IntegerField()


class DiskSerializer(serializers.Serializer):
    purposes = serializers.ListField(child=serializers.ChoiceField(["home", "stage"]))
    path = serializers.CharField()
    quotas = QuotaSerializer(many=True, help_text="Empty if none is reported.")
    file_system_bytes = serializers.IntegerField(allow_null=True)
    file_system_free_bytes = serializers.IntegerField(allow_null=True, help_text="For all of its users together.")


class BudgetSerializer(serializers.Serializer):
    cluster = serializers.CharField(source="registration.cluster.name")
    checked_at = serializers.DateTimeField(allow_null=True)
    problem = serializers.SerializerMethodField(help_text="Why the figures could not be renewed.")
    allocations = AllocationsSerializer(allow_null=True, help_text="Null if the cluster reports none.")
    disks = DiskSerializer(many=True)

    def get_problem(self, budget: Budget) -> str | None:
        return str(budget.failure.message) if budget.failure else None


class CostSerializer(serializers.Serializer):
    account = serializers.CharField()
    minutes = serializers.IntegerField(help_text="At most, over all of its tasks and continuations.")
    limit = LimitSerializer()
    outcome = serializers.ChoiceField(forecast.OUTCOMES)
    is_engine_only = serializers.BooleanField(help_text="The jobs that its workflow engine submits are charged too.")


class ForecastSerializer(serializers.Serializer):
    costs = CostSerializer(many=True, help_text="Empty if no limit applies, or the job has no wall time.")


class OfACluster(APIView):
    """What is left of your allocations and disk quotas. The cluster's answer is kept for up to five minutes."""

    serializer_class = BudgetSerializer

    def get(self, request: Request, cluster: str) -> Response:
        budget = reading.current(own_registration(request, cluster))
        if budget.failure and not budget.told_disks:
            raise budget.failure
        return Response(BudgetSerializer(budget, context={"budget": budget}).data)


class OfAJob(APIView):
    """What a job would take of your allocation. Nothing is submitted."""

    @extend_schema(request=DraftSerializer, responses=ForecastSerializer)
    def post(self, request: Request) -> Response:
        asked = read_body(request, DraftSerializer).submission()
        budget = reading.current(access.registration_of(asked.user, asked.application.cluster))
        if budget.failure and not budget.checked_at:
            raise budget.failure
        costs = forecast.costs(budget, checks.check(asked, look_at_files=False), asked.continuations)
        return Response(ForecastSerializer({"costs": costs}).data)
