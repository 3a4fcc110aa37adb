from typing import Any

from rest_framework import serializers

from clusters.models import Cluster


class ClusterName(serializers.SlugRelatedField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(slug_field="name", queryset=Cluster.objects.all(), **kwargs)

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(serializers.SlugField().run_validation(data))
