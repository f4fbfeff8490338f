from django.urls import path

from payments.api import reads, writes

urlpatterns = [
    path("holds", writes.Holds.as_view()),
    path("holds/cancel", writes.CancelByKey.as_view()),
    path("holds/<slug:hold_id>/capture", writes.Capture.as_view()),
    path("holds/<slug:hold_id>/raise", writes.Raise.as_view()),
    path("holds/<slug:hold_id>/cancel", writes.Cancel.as_view()),
    path("checkouts", writes.Checkouts.as_view()),
    path("sales", writes.Sales.as_view()),
    path("offline_sales", writes.OfflineSales.as_view()),
    path("payments/<slug:payment_id>/refunds", writes.Refunds.as_view()),
    path("payments/<slug:payment_id>", reads.OnePayment.as_view()),
    path("merchants/<slug:merchant_id>/payments", reads.Payments.as_view()),
    path("requests", reads.Requests.as_view()),
]
