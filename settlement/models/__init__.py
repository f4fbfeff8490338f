from settlement.models.adjustment import Adjustment, Realignment, Waiver
from settlement.models.batch import Batch, Filing, Manifest, Run
from settlement.models.channel import Channel
from settlement.models.outgoing import FileState, OutgoingFile
from settlement.models.part import Line, Part
from settlement.models.reopening import Reopening
from settlement.models.result import Inbox, ResultFile, StrayLine, WriteOff

__all__ = [
    "Adjustment",
    "Batch",
    "Channel",
    "FileState",
    "Filing",
    "Inbox",
    "Line",
    "Manifest",
    "OutgoingFile",
    "Part",
    "Realignment",
    "Reopening",
    "ResultFile",
    "Run",
    "StrayLine",
    "Waiver",
    "WriteOff",
]
