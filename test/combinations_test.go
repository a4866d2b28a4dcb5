//go:build real

package test

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/output/report"
)

// rights is a set of the documented ones. Describe on topics and on groups count apart.
type rights int

const (
	describeCluster rights = 1 << iota
	describeGroups
	describeTopics
	describeConfigs
	readOffsets
	allRights rights = 1<<iota - 1
)

const readOffsetsName = "Read on " + cluster.OffsetsTopic

func (r rights) has(some rights) bool { return r&some == some }

func (r rights) user() string {
	name := "may"
	for i, word := range []string{"cluster", "groups", "topics", "configs", "offsets"} {
		if r.has(1 << i) {
			name += "_" + word
		}
	}
	return name
}

// missing returns the rights that a login can know it lacks.
func (r rights) missing() (names []string) {
	if !r.has(describeTopics) {
		r |= describeConfigs // it sees no topic to ask about
	}
	for i, name := range []string{cluster.DescribeCluster, cluster.DescribeGroups, cluster.DescribeTopics, cluster.DescribeConfigs, readOffsetsName} {
		if !r.has(1 << i) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// startSecuredLab starts a cluster that knows a user for each set of rights.
func startSecuredLab(t *testing.T, port int, args ...string) *lab {
	t.Helper()
	users := `listener.name.sasl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_monitor="monitor"`
	for r := range allRights + 1 {
		users += fmt.Sprintf(` user_%s="monitor"`, r.user())
	}
	return startLab(t, port, append(args, "--acl", "--set", users+";")...)
}

func (l *lab) secured() string { return fmt.Sprint("127.0.0.1:", l.port+200) }

func propertiesOf(t *testing.T, user string) string {
	return write(t, "client.properties", "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n"+
		`sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username="`+user+`" password="monitor";`)
}

// login grants the rights to their user, and returns its properties file.
func (l *lab) login(r rights) string {
	l.t.Helper()
	for right, acls := range map[rights]*kadm.ACLBuilder{
		describeCluster: kadm.NewACLs().Clusters().Operations(kadm.OpDescribe),
		describeGroups:  kadm.NewACLs().Groups("*").Operations(kadm.OpDescribe),
		describeTopics:  kadm.NewACLs().Topics("*").Operations(kadm.OpDescribe),
		describeConfigs: kadm.NewACLs().Topics("*").Operations(kadm.OpDescribeConfigs),
		readOffsets:     kadm.NewACLs().Topics(cluster.OffsetsTopic).Operations(kadm.OpRead),
	} {
		if r.has(right) {
			l.grant(r.user(), acls)
		}
	}
	return propertiesOf(l.t, r.user())
}

func askedFor(findings []finding.Finding) (names []string) {
	for _, f := range findings {
		if f.Code == rules.LimitedAccess.Code {
			names = append(names, f.Subject)
		}
	}
	return names
}

// A tally compares figures with the truth.
type tally struct{ wrong []error }

func (y *tally) expect(ok bool, format string, args ...any) {
	if !ok {
		y.wrong = append(y.wrong, fmt.Errorf(format, args...))
	}
}

// figure takes one that is nil or partial as unknown, which it may be only if it is not due.
func figure[T comparable](y *tally, name string, got *T, partial, due bool, want T) {
	if got == nil || partial {
		y.expect(!due, "%s is unknown", name)
	} else {
		y.expect(*got == want, "%s is %v, want %v", name, *got, want)
	}
}

// A stock is what the cluster holds. Each group reads the topic of its name.
type stock struct {
	lag, size map[string]int64
	members   map[string]int
}

func (y *tally) findings(r rights, findings []finding.Finding) {
	asked := slices.Sorted(slices.Values(askedFor(findings)))
	y.expect(slices.Equal(asked, r.missing()), "it asks for %q, want %q", asked, r.missing())
	y.expect(len(alarms(findings)) == 0, "it found %q", namesOf(alarms(findings)))
}

func (k stock) checked(t *testing.T, r rights, args ...string) error {
	var y tally
	got, code := check(t, args...)
	seesLag, want := r.has(describeGroups|describeTopics), report.ExitUnchecked
	if seesLag {
		want = report.ExitFine
		y.expect(len(got.Groups) == len(k.lag), "it has %d groups", len(got.Groups))
	}
	y.expect(verdict(got, code) == want, "exit code %d with %q, want %d", code, got.Problems, want)
	y.findings(r, got.Findings)
	for _, g := range got.Groups {
		figure(&y, g.Name+"'s lag", g.Lag, g.LagPartial, seesLag, k.lag[g.Name])
		figure(&y, g.Name+"'s members", g.Members, false, r.has(describeGroups), k.members[g.Name])
		y.expect(g.LagMs == nil || *g.LagMs > 0, "%s is no time behind", g.Name)
	}
	return errors.Join(y.wrong...)
}

func (k stock) served(s *server, r rights) error {
	var data struct {
		Cluster struct {
			Findings struct{ Nodes []finding.Finding }
			Figures  []struct {
				Measure string
				Value   *float64
				Partial bool
			}
			Brokers []struct{ Disks []struct{ LogBytes int64 } }
			Topics  struct {
				Nodes []struct {
					Name             string
					SizeBytes        *int64
					RetentionSeconds *float64
				}
			}
			Groups struct {
				Nodes []struct {
					Name string
					Lag  struct {
						Records *int64
						Partial bool
					}
				}
			}
		}
	}
	s.query(`{cluster(name:"`+r.user()+`"){findings{nodes{code severity group subject}} brokers{disks{logBytes}}
		figures(measures:[LAG,PARTITIONS,RETAINED_BYTES]){measure value partial}
		topics{nodes{name sizeBytes retentionSeconds}} groups{nodes{name lag{records partial}}}}}`, &data)
	var y tally
	c, metrics := &data.Cluster, s.get("/metrics")
	seesLag, seesSizes := r.has(describeGroups|describeTopics), r.has(describeCluster|describeTopics)
	y.findings(r, lowerSeverities(c.Findings.Nodes))
	y.expect(len(c.Brokers) == 1 && len(c.Brokers[0].Disks) > 0 == r.has(describeCluster), "its disks are %v", c.Brokers)
	for _, g := range c.Groups.Nodes {
		figure(&y, g.Name+"'s lag", g.Lag.Records, g.Lag.Partial, seesLag, k.lag[g.Name])
	}
	for _, topic := range c.Topics.Nodes {
		if _, ours := k.lag[topic.Name]; ours {
			figure(&y, topic.Name+"'s size", topic.SizeBytes, false, seesSizes, k.size[topic.Name])
			figure(&y, topic.Name+"'s retention", topic.RetentionSeconds, false, r.has(describeConfigs), 7*24*3600)
		}
	}
	totals := map[string]struct {
		metric string
		due    bool
		want   int64
	}{
		"LAG":            {"foghorn_cluster_lag_records", seesLag, k.lag["stopped"] + k.lag["live"]},
		"PARTITIONS":     {"foghorn_cluster_partitions", r.has(describeTopics), int64(len(k.lag)) + offsetsPartitions},
		"RETAINED_BYTES": {"foghorn_cluster_size_bytes", seesSizes, k.size["stopped"] + k.size["live"] + k.size[cluster.OffsetsTopic]},
	}
	y.expect(len(c.Figures) == len(totals), "it has %d figures", len(c.Figures))
	for _, f := range c.Figures {
		total := totals[f.Measure]
		figure(&y, f.Measure, f.Value, f.Partial, total.due, float64(total.want))
		value, found := metric(metrics, total.metric+`{cluster_name="`+r.user()+`"}`)
		figure(&y, total.metric, &value, !found, total.due, float64(total.want))
	}
	return errors.Join(y.wrong...)
}

const offsetsPartitions = 2

func TestEveryCombinationOfRights(t *testing.T) {
	t.Parallel()
	l := startSecuredLab(t, 23092, "--set", fmt.Sprint("offsets.topic.num.partitions=", offsetsPartitions), "--set", "group.initial.rebalance.delay.ms=0")
	config, logins := "clusters:\n", make(map[rights]string)
	for r := range allRights + 1 {
		logins[r] = l.login(r)
		config += fmt.Sprintf("  - {name: %s, brokers: %q, command_config: %q}\n", r.user(), l.secured(), logins[r])
	}

	k := stock{lag: map[string]int64{"stopped": 5000, "live": 300}, members: map[string]int{"live": 1}, size: make(map[string]int64)}
	l.topics("stopped", "live")
	for group, lag := range k.lag {
		produce(t, l.client(), group, 100+int(lag), 0)
		leave := l.join(group, 100)
		l.awaitCommit(group, 100)
		if k.members[group] == 0 {
			leave()
		}
	}
	must(l.admin().DescribeBrokerLogDirs(t.Context(), 1, nil)).EachPartition(func(p kadm.DescribedLogDirPartition) { k.size[p.Topic] += p.Size })

	s := serve(t, foghorn(t, "serve", "--config", write(t, "foghorn.yaml", config)))
	var work sync.WaitGroup
	turns := make(chan struct{}, 4)
	for r, login := range logins {
		work.Go(func() {
			turns <- struct{}{}
			defer func() { <-turns }()
			t.Run(r.user(), func(t *testing.T) {
				if err := k.checked(t, r, "--brokers", l.secured(), "--command-config", login); err != nil {
					t.Errorf("check: %v", err)
				}
				eventually(t, time.Minute, func() error { return k.served(&server{t: t, url: s.url}, r) })
			})
		})
	}
	work.Wait()
}
