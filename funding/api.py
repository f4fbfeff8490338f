from django.urls import path

from funding.documents import DepositSerializer
from funding.models import Deposit
from merchants.list_views import detail_view, list_view

urlpatterns = [
    path("merchants/<slug:merchant_id>/deposits", list_view(Deposit, DepositSerializer)),
    path("deposits/<slug:deposit_id>", detail_view(Deposit, DepositSerializer)),
]
