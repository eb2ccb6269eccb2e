from concurrent.futures import ThreadPoolExecutor

CALLERS, ROUNDS = 8, 10


def together(work):
    """Does every caller's rounds of work, on as many threads as there are callers."""
    with ThreadPoolExecutor(CALLERS) as pool:
        return list(pool.map(lambda _: work(), range(CALLERS * ROUNDS)))
