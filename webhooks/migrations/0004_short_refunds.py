from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("webhooks", "0003_reopened_events"),
    ]

    operations = [
        migrations.AlterField(
            model_name="event",
            name="type",
            field=models.CharField(
                choices=[
                    ("payment.pending", "Pending"),
                    ("payment.authorized", "Authorized"),
                    ("payment.failed", "Failed"),
                    ("payment.cancelled", "Cancelled"),
                    ("payment.expired", "Expired"),
                    ("payment.captured", "Captured"),
                    ("payment.capture_failed", "Capture Failed"),
                    ("payment.capture_remade", "Capture Remade"),
                    ("payment.cancel_failed", "Cancel Failed"),
                    ("payment.refunded", "Refunded"),
                    ("payment.refund_failed", "Refund Failed"),
                    ("payment.refund_remade", "Refund Remade"),
                    ("payment.refund_short", "Refund Short"),
                    ("payment.settled", "Settled"),
                    ("payment.written_off", "Written Off"),
                    ("payment.reopened", "Reopened"),
                    ("dispute.opened", "Dispute Opened"),
                    ("dispute.answered", "Dispute Answered"),
                    ("dispute.won", "Dispute Won"),
                    ("dispute.lost", "Dispute Lost"),
                    ("dispute.closed", "Dispute Closed"),
                    ("deposit.created", "Deposit Created"),
                    ("deposit.carried", "Deposit Carried"),
                    ("deposit.sent", "Deposit Sent"),
                    ("deposit.paid", "Deposit Paid"),
                    ("deposit.returned", "Deposit Returned"),
                    ("deposit.reopened", "Deposit Reopened"),
                    ("test.ping", "Test"),
                ]
            ),
        ),
    ]
