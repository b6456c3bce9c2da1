// Landing pads, with values that differ from one throwing call to the next.
struct Guard {
  int depth;
  ~Guard();
};
struct Problem {
  long code;
};
int step(int);
double measure(double);
void note(long, double);

long progress(int start, double weight) {
  long reached = 0;
  try {
    reached = step(start);
    weight = measure(weight);
    reached += step(reached);
    weight *= measure(reached);
  } catch (const Problem &problem) {
    note(reached, weight);
    return reached - problem.code;
  }
  return reached + weight;
}

int retry(int attempts, int first, int second) {
  while (attempts--) {
    Guard guard{attempts};
    try {
      int next = step(first);
      first = second;
      second = next;
      if (step(second) < 0)
        throw Problem{first};
    } catch (int penalty) {
      second -= penalty;
    } catch (...) {
      note(first, second);
      throw;
    }
  }
  return first - second;
}
