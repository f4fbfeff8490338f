from django.contrib.auth import views as auth
from django.urls import path, reverse_lazy

from portal.views import logins, money, page, payments, setup, terminals

app_name = "portal"
choose_password = auth.PasswordResetConfirmView.as_view(
    template_name="portal/choose_password.html", success_url=reverse_lazy("portal:login")
)
urlpatterns = [
    path("login/", auth.LoginView.as_view(template_name="portal/login.html"), name="login"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
    path("reset/", logins.AskForReset.as_view(), name="reset"),
    path("second-factor/", logins.SecondStep.as_view(), name="second_factor"),
    path("password/<uidb64>/<token>/", choose_password, name="choose_password"),
    path("", payments.Home.as_view(), name="home"),
    path("store/", page.ChooseStore.as_view(), name="store"),
    path("payments/", payments.Payments.as_view(), name="payments"),
    path("payments/<slug:payment_id>/", payments.OnePayment.as_view(), name="payment"),
    path("payments/<slug:payment_id>/receipt/", payments.Receipt.as_view(), name="receipt"),
    path("declined-offline/", payments.DeclinedOfflineSales.as_view(), name="declined_offline"),
    path("deposits/", money.Deposits.as_view(), name="deposits"),
    path("deposits/<slug:deposit_id>/", money.OneDeposit.as_view(), name="deposit"),
    path("disputes/", money.Disputes.as_view(), name="disputes"),
    path("disputes/<slug:dispute_id>/", money.OneDispute.as_view(), name="dispute"),
    path("reports/", money.Reports.as_view(), name="reports"),
    path("terminals/", terminals.Terminals.as_view(), name="terminals"),
    path("people/", setup.People.as_view(), name="people"),
    path("webhooks/", setup.Webhooks.as_view(), name="webhooks"),
    path("webhooks/<slug:endpoint_id>/", setup.OneWebhook.as_view(), name="webhook"),
]
