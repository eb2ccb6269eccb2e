const callers = 8;
const rounds = 10;

// Has all the callers do their rounds of work at the same time.
export function together(work) {
  return Promise.all(
    Array.from({ length: callers }, async () => {
      for (let round = 0; round < rounds; round++) await work();
    }),
  );
}
