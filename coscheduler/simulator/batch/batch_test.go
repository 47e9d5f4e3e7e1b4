package batch

import (
	"cmp"
	"context"
	"errors"
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/huddle-sched/huddle/coscheduler"
)

func job(submit, run, estimate, processors int) Job {
	return Job{Submit: seconds(submit), Run: seconds(run), Estimate: seconds(estimate), Processors: processors}
}

func seconds(count int) time.Duration { return time.Duration(count) * time.Second }

func run(t rapid.TB, queue coscheduler.Queue, workload Workload) Result {
	config := DefaultConfig()
	config.Queue = queue
	result, err := Run(context.Background(), workload, config, nil)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestFiguresOfASmallLog(t *testing.T) {
	got := run(t, coscheduler.FCFS, Workload{Processors: 2, Jobs: []Job{job(20, 5, 5, 1), job(10, 200, 95, 2)}})
	if got.Makespan != seconds(100) || got.Throughput != 0.02 || got.Utilisation != 0.975 || got.LongestWait != seconds(85) ||
		got.MeanWait != seconds(85)/2 || got.MeanResponse != seconds(90+95)/2 || got.MeanBoundedSlowdown != (9+1)/2 {
		t.Errorf("got %+v", got)
	}
}

func TestJobsThatTakeTurnsPayForTheirSwitches(t *testing.T) {
	got := run(t, coscheduler.Gang, Workload{Processors: 3, Jobs: []Job{job(0, 49, 0, 2), job(0, 1, 0, 1), job(0, 59, 0, 2)}})
	// The first and last each work for 49 ms in every 100, until the first ends.
	for i, want := range map[int]float64{0: 100, 2: 110} {
		if end := got.Jobs[i].End.Seconds(); math.Abs(end-want) > 1e-6 {
			t.Errorf("job %d ended at %v, want %v", i, end, want)
		}
	}
}

func TestABigJobIsNotStarvedByAStreamOfSmallOnes(t *testing.T) {
	workload := Workload{Processors: 4, Jobs: []Job{job(0, 30, 30, 1), job(0, 70, 70, 1), job(0, 110, 110, 1), job(0, 200, 200, 1), job(1, 100, 100, 4)}}
	for arrival := 20; arrival < 3600; arrival += 20 {
		workload.Jobs = append(workload.Jobs, job(arrival, 60, 60, 1))
	}
	for queue, want := range map[coscheduler.Queue]int{coscheduler.FCFS: 200, coscheduler.EASY: 200, coscheduler.Gang: 1, coscheduler.Default: 1} {
		if got := run(t, queue, workload).Jobs[4].Start; got != seconds(want) {
			t.Errorf("%s started the big job at %v, want %d s", queue, got, want)
		}
	}
}

func TestARunStopsWhenCancelledOrImpossible(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	if _, err := Run(ctx, Workload{Processors: 1, Jobs: []Job{job(0, 1, 1, 1)}}, DefaultConfig(), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gave %v", err)
	}
	century := Job{Run: MaxTime, Processors: 1}
	for _, jobs := range [][]Job{nil, {job(0, 1, 1, 2)}, {job(-1, 1, 1, 1)}, {century, century, century, century}} {
		if _, err := Run(context.Background(), Workload{Processors: 1, Jobs: jobs}, DefaultConfig(), nil); err == nil {
			t.Errorf("%+v ran", jobs)
		}
	}
}

func TestCompressedArrivalsAreRoundedDown(t *testing.T) {
	workload := Workload{Processors: 1, Jobs: []Job{job(9, 1, 1, 1)}}
	if got, err := workload.Compressed(0.75); err != nil || got.Jobs[0].Submit != seconds(6) || workload.Jobs[0].Submit != seconds(9) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, factor := range []float64{0, -1, math.NaN(), math.Inf(1), 1e12} {
		if _, err := workload.Compressed(factor); err == nil {
			t.Errorf("a factor of %v passed", factor)
		}
	}
}

func drawWorkload(t *rapid.T) Workload {
	workload, now := Workload{Processors: rapid.IntRange(1, 70).Draw(t, "machine")}, 0
	for range rapid.IntRange(1, 60).Draw(t, "jobs") {
		now += rapid.IntRange(0, 5).Draw(t, "gap")
		run := rapid.IntRange(1, 30).Draw(t, "run")
		workload.Jobs = append(workload.Jobs, job(now, run, run+rapid.IntRange(0, 20).Draw(t, "margin"), rapid.IntRange(1, workload.Processors).Draw(t, "size")))
	}
	return workload
}

func TestEveryJobGetsItsWorkDone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		workload := drawWorkload(t)
		result := run(t, rapid.SampledFrom([]coscheduler.Queue{coscheduler.Gang, coscheduler.Default}).Draw(t, "queue"), workload)
		for i, got := range result.Jobs {
			if stretch := float64(got.End-got.Start) / float64(workload.Jobs[i].Run); got.Start < got.Submit || stretch < 0.999 || stretch > 4.1 {
				t.Fatalf("%+v ran as %+v", workload.Jobs[i], got)
			}
		}
		if result.Utilisation > 1 {
			t.Fatalf("the utilisation is %v", result.Utilisation)
		}
	})
}

func TestEASYIsTheTextbooks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		workload := drawWorkload(t)
		want := textbookStarts(workload)
		for i, got := range run(t, coscheduler.EASY, workload).Jobs {
			if got.Start != want[i] {
				t.Fatalf("job %d started at %v, want %v", i, got.Start, want[i])
			}
		}
	})
}

// textbookStarts is EASY on a count of processors, second by second.
func textbookStarts(w Workload) map[int]time.Duration {
	starts := map[int]time.Duration{}
	for now := time.Duration(0); len(starts) < len(w.Jobs); now += time.Second {
		// freeAt goes by the estimates.
		freeAt := func(then time.Duration) int {
			free := w.Processors
			for i, start := range starts {
				if start+w.Jobs[i].Run > now && start+w.Jobs[i].Estimate > then {
					free -= w.Jobs[i].Processors
				}
			}
			return free
		}
		var promised time.Duration
		spare := 0
		for i, job := range w.Jobs {
			if _, started := starts[i]; started || job.Submit > now {
				continue
			}
			switch fits := job.Processors <= freeAt(now); {
			case fits && now+job.Estimate <= cmp.Or(promised, MaxTime):
				starts[i] = now
			case fits && job.Processors <= spare:
				starts[i], spare = now, spare-job.Processors
			case promised == 0:
				for promised = now; freeAt(promised) < job.Processors; {
					promised += time.Second
				}
				spare = freeAt(promised) - job.Processors
			}
		}
	}
	return starts
}
