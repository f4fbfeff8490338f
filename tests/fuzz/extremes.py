"""Inputs at the limits of size, which a fuzzer never reaches. Each has a process of its own."""

import multiprocessing
import resource
import time
from functools import partial
from io import BytesIO
from itertools import repeat
from typing import NamedTuple

import psutil
from django.conf import settings

from backoffice import store_list
from core.api import inputs
from core.files.tables import UnreadableFile
from core.refusals import Refusal
from funding.payouts.formats import read_status_reports
from funding.statements import formats
from pci import card_numbers
from settlement.formats import movements
from settlement.models import ResultFile
from settlement.results import intake
from tests.adyen.test_reports import HEADER, row
from tests.fuzz import files, messages
from tests.support.results import COLUMNS


class Limits(NamedTuple):
    """As in docs/reference/limits.md. The memory is besides the process's and the input's."""

    size: int
    seconds: int
    megabytes: int


STREAMED = Limits(settings.MAX_FILE_BYTES, 20 * 60, 50)
STATEMENT = Limits(formats.MAX_BYTES, 60, 1000)
RETURNS = Limits(settings.MAX_FILE_BYTES, 60, 1000)
STORE_LIST = Limits(store_list.MAX_BYTES, 5, 200)
FORM = Limits(settings.DATA_UPLOAD_MAX_MEMORY_SIZE, 15, 200)
BODY = Limits(inputs.MAX_BODY_BYTES, 1, 50)


def _result(layout, data):
    intake.check_whole(ResultFile(acquirer=files.PAYS_OUT, format=layout), BytesIO(data))


def _adyen_report(data):
    for _ in movements.records(files.ADYEN.report_files.read(BytesIO(data))):
        pass


def _webhook(data):
    files.ADYEN.events.receive(data, messages.adyen.with_password())


def _statement(data):
    formats.read(BytesIO(data)).summary()


def _text(data):
    card_numbers.holds_card_number(data.decode())


def _stores(data):
    store_list.read_rows(BytesIO(data))


CSV, FIXED = (partial(_result, "csv"), STREAMED), (partial(_result, "txt"), STREAMED)
REPORT, BANK = (_adyen_report, STREAMED), (_statement, STATEMENT)
DIGITS = "6 " * 100  # Each could start a card number, so each is tried.
BAI2 = "01,\n02,C,B,1,260602,,USD,2/\n03,77/\n"
MT940 = ":25:1\n:60F:C260602EUR0,\n"
CAMT = "<BkToCstmrStmt><Stmt><Acct><Ccy>EUR</Ccy></Acct><CreDtTm>2026-06-02</CreDtTm>"
ENTRY = "<Ntry><Amt>1</Amt><CdtDbtInd>CRDT</CdtDbtInd><AddtlNtryInf>{:58}</AddtlNtryInf></Ntry>"
PAIN = "<D><CstmrPmtStsRpt><OrgnlGrpInfAndSts/><OrgnlPmtInfAndSts>"
REASON = "<StsRsnInf><Rsn><Cd>AC04</Cd></Rsn></StsRsnInf>"
REJECTED = "<TxInfAndSts><TxSts>RJCT</TxSts></TxInfAndSts>"
PAIN_END = "</OrgnlPmtInfAndSts></CstmrPmtStsRpt></D>"
STORES = ",".join(store_list.NEEDED)

# Each has its reader and limits, a start, the piece that is repeated up to the size, and an end.
CASES = {
    "result: one line": (*CSV, "", ",", ""),
    "result: many columns": (*CSV, COLUMNS, ",a", "\n"),
    "result: one row of many lines": (*CSV, f"{COLUMNS}\n", '"ab\n",', ""),
    "result: blank lines": (*CSV, COLUMNS, "\n", ""),
    "result: short rows": (*CSV, f"{COLUMNS}\n", "sale,a,,accepted,1\n", ""),
    "result: reasons of digits": (*CSV, f"{COLUMNS}\n", f"fee,a,,,1,,{DIGITS}\n", ""),
    "result: fixed width": (*FIXED, "", f"S{'a':64}accepted{1:012}\n", ""),
    "report: short rows": (*REPORT, f"{HEADER}\n", row("Settled", net="1") + "\n", ""),
    "statement: blank lines": (*BANK, "", "\n", ""),
    "bai2: one record": (*BANK, f"{BAI2}16,165,1", ",", ""),
    "bai2: one line": (*BANK, BAI2.replace("\n", "/"), "88,ab/", ""),
    "bai2: short entries": (*BANK, BAI2, "16,165,1\n", ""),
    "bai2: most entries": (*BANK, BAI2, f"16,165,1,Z,{'a,' * 62}\n", ""),
    "bai2: most faults": (*BANK, BAI2, f"49,{'1' * 18},{'':115}\n", ""),
    "mt940: one text": (*BANK, f"{MT940}:61:260602C1,NTRF\n", ":86:sixteen wide\n", ""),
    "mt940: most lines": (*BANK, MT940, ":61:260602C1,NTRF\n" + ":86:sixteen wide\n" * 3000, ""),
    "mt940: most entries": (*BANK, MT940, f":61:2606020602C1,NTRF\n:86:{'a' * 110}\n", ""),
    "mt940: most statements": (*BANK, "", f":60F:C260602EUR0,\n:86:{'a' * 250}\n", ""),
    "camt: deep": (*BANK, "", "<a>", ""),
    "camt: wide": (*BANK, "<a>", "<a>xy</a>yz", "</a>"),
    "camt: attributes": (*BANK, "<a>", f"<a b='{'c' * 25}'/>", "</a>"),
    "camt: long namespace": (*BANK, f"<a xmlns='{'n' * 2**20}'>", f"<a/>{'':13}", "</a>"),
    "camt: most entries": (*BANK, CAMT, ENTRY.format("a"), "</Stmt></BkToCstmrStmt>"),
    "nacha: short records": (read_status_reports, RETURNS, "", "1\n", ""),
    "nacha: returns": (read_status_reports, RETURNS, f"621{1:036}\n", f"799R02{1:015}\n", ""),
    "pain.002: deep": (read_status_reports, RETURNS, "", "<a>", ""),
    "pain.002: many reasons": (
        read_status_reports,
        RETURNS,
        PAIN,
        f"{REASON}{REJECTED:150}",
        PAIN_END,
    ),
    "store list: short rows": (_stores, STORE_LIST, f"{STORES}\n", "a\n", ""),
    "webhook: many items": (_webhook, FORM, '{"a":[', "0.1,", "0]}"),
    "form: spaced digits": (_text, FORM, "", DIGITS, ""),
    "form: Arabic digits": (_text, FORM, "", "\u0663", ""),
    "form: ligatures": (_text, FORM, "", "\ufdfa", ""),
    "body: spaced digits": (messages.api_body, BODY, '{"a":[', f'"{DIGITS}",', "0]}"),
}


def made(name, *, size):
    start, piece, end = (each.encode() for each in CASES[name][2:])
    file, count = BytesIO(), (size - len(start) - len(end)) // len(piece)
    file.write(start)
    file.writelines(repeat(piece, count))  # With no second copy, which would count as the peak.
    file.write(end)
    return file.getvalue()


def outcome(name, data):
    try:
        CASES[name][0](data)
    except (Refusal, UnreadableFile) as refusal:
        return str(refusal)
    return "read"


def _read(name):
    limits = CASES[name][1]
    data = made(name, size=limits.size)
    # So that a parser which has lost a limit cannot take the machine with it.
    resource.setrlimit(resource.RLIMIT_CPU, (2 * limits.seconds, 2 * limits.seconds))
    resource.setrlimit(resource.RLIMIT_DATA, (2**32, 2**32))
    began, before = time.process_time(), psutil.Process().memory_info().rss
    said = outcome(name, data)
    seconds = time.process_time() - began
    megabytes = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - before) / 10**6
    print(f"{name:30}{seconds:6.1f} s{megabytes:6.0f} MB  {said:.60}", flush=True)  # noqa: T201
    raise SystemExit(seconds > limits.seconds or megabytes > limits.megabytes)


def is_within_limits(name):
    process = multiprocessing.get_context("fork").Process(target=_read, args=[name], daemon=True)
    process.start()
    process.join()
    return process.exitcode == 0
