"""What a fault or a library may say on standard error."""

import logging
import sys
import threading
import traceback


class PlacesOnly(logging.Formatter):
    """Says where an exception was raised and of what kind, but not its message."""

    def format(self, record: logging.LogRecord) -> str:
        kind, _, trace = record.exc_info or (None, None, None)
        # Other libraries' warnings quote their input, such as an upload or a spreadsheet's cell.
        is_safe = record.name.startswith(("trialsieve", "uvicorn"))
        message = record.getMessage() if is_safe else f"from {record.name}; the text is withheld"
        places = f"\n{''.join(traceback.format_tb(trace))}{kind.__name__}" if kind else ""
        return f"{record.levelname.lower()}: {message.strip()}{places}"


def log_without_patient_text() -> None:
    """Covers logs, warnings and uncaught exceptions, whose messages may all quote a record."""

    def log_fault(fault: BaseException | None) -> None:
        logging.getLogger(__name__).error("trialsieve has a fault, here:", exc_info=fault)

    handler = logging.StreamHandler()
    handler.setFormatter(PlacesOnly())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    sys.excepthook = lambda _kind, fault, _trace: log_fault(fault)
    threading.excepthook = lambda failure: log_fault(failure.exc_value)
