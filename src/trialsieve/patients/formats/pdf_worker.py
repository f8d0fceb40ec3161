"""A PDF on standard input; as JSON on standard output, its pages' text or why there is none."""

import json
import sys

MAX_PAGES = 2000
MAX_MEMORY = 2**30
MAX_SECONDS = 60


def _limit_this_process() -> None:
    if sys.platform != "win32":
        import resource

        # A core dump would be a copy of the record.
        limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: MAX_SECONDS}
        if sys.platform == "linux":
            limits[resource.RLIMIT_DATA] = MAX_MEMORY
        for kind, wanted in limits.items():
            given = resource.getrlimit(kind)[0]
            limit = wanted if given == resource.RLIM_INFINITY else min(given, wanted)
            resource.setrlimit(kind, (limit, limit))


def _pages(content: bytes, most_characters: int) -> list[str] | str:
    import pypdfium2

    pages: list[str] = []
    try:
        with pypdfium2.PdfDocument(content) as document:
            if len(document) > MAX_PAGES:
                return f"has more than the limit of {MAX_PAGES:,} pages"
            for page in document:
                pages.append(page.get_textpage().get_text_bounded())
                page.close()
                if (most_characters := most_characters - len(pages[-1])) < 0:
                    break
    except pypdfium2.PdfiumError:
        return "is not a readable PDF, or it has a password"
    return pages


if __name__ == "__main__":
    _limit_this_process()
    json.dump(_pages(sys.stdin.buffer.read(), int(sys.argv[1])), sys.stdout)
