package logs

import (
	"regexp"

	"github.com/foghorn/foghorn/internal/model/client"
)

// A message is one thing that a client or a broker logs.
type message struct {
	// fragment is text that the line has, in any letter case. It is what the
	// scan looks for, and must be at least minFragment long.
	fragment string
	meaning  meaning
	client   client.Kind
	broker   bool
	// pattern may name any of the fields that [fields.field] knows.
	// If it is set, it must match too.
	pattern *regexp.Regexp
}

var re = regexp.MustCompile

var (
	// brokersMember is how a broker names a member of a consumer, streams or share group.
	brokersMember = re(`\[GroupId (?P<group>[^\]]+)\](?:\[MemberId (?P<member>[^\]]+)\]| (?:Static m|Streams m|M)ember (?:with instance id .* new member )?(?P<member>\S+))`)

	stray          = message{meaning: unexplained}
	passingTrouble = message{meaning: passing}
	workerBack     = message{meaning: workerReached}
	workerError    = message{meaning: workerErred}
	clock          = message{meaning: ticked}
)

// messages is in order: a line is the first that it matches. CommitFailedException
// is deliberately no proof: it blames the poll interval whatever the cause.
var messages = []message{
	// Brokers. From 3.2 they pass on a Java client's reason for leaving.
	{"client reason: consumer poll timeout", evicted, "", true, re(`(?:rebalance group (?P<group>\S+) in .*Removing member (?P<member>\S+) on|memberId=(?P<member>[^,]+),.*rebalanceTimeoutMs=(?P<limit>\d+).* has left group (?P<group>\S+) through|\[Group(?:Id)? (?P<group>[^\]]+)\] Member (?P<member>\S+) has left)`)},
	{"client reason: the consumer ", closed, "", true, re(`(?:memberId=(?P<member>[^,]+),.* has left group (?P<group>\S+) through|\[Group(?:Id)? (?P<group>[^\]]+)\] Member (?P<member>\S+) has left)`)},
	{"has failed, removing it", expired, "", true, re(`Member (?P<member>\S+) in group (?P<group>\S+) has`)},
	{"member session expired", expired, "", true, brokersMember},
	{"on heartbeat expiration", expired, "", true, re(`rebalance group (?P<group>\S+) in .*emoving member (?P<member>\S+) on`)},
	{"members who haven't joined", removed, "", true, re(`Group (?P<group>\S+) removed`)},
	{"failed to transition from epoch", removed, "", true, brokersMember},
	{"fenced from the group because", removed, "", true, brokersMember},
	{"left the consumer group", left, "", true, brokersMember},
	{"left the streams group", left, "", true, brokersMember},
	{"left the share group", left, "", true, brokersMember},
	{"joins the consumer group", joined, "", true, brokersMember},
	{"joins the streams group", joined, "", true, brokersMember},
	{"joins the share group", joined, "", true, brokersMember},
	{"Adding new member ", joined, "", true, re(`rebalance group (?P<group>\S+) in .*Adding new member (?P<member>\S+) with`)},
	{"Pending dynamic member", joined, "", true, re(`with id (?P<member>\S+) joins group (?P<group>\S+) in`)},
	{"error when storing group assignment", unexplained, "", true, re(`rebalance group (?P<group>\S+) in`)},
	{"Performing controller activation", harmless, "", true, nil},
	{"Auto topic creation failed", harmless, "", true, re(`TOPIC_ALREADY_EXISTS`)},
	{"on last delivery attempt", unexplained, "", true, re(`share partition: (?P<group>\S+)-[\w-]{22}:`)},
	{"Stabilized group ", stabilised, "", true, re(`group (?P<group>\S+) generation (?P<generation>\d+)`)},

	// kafka-python and aiokafka, which borrow Java's words.
	{"Heartbeat poll expired", evicted, client.KafkaPython, false, nil},
	{"consumer poll timeout has expired", evicted, client.KafkaPython, false, re(`configured max_poll_interval_ms`)},
	{"Leaving consumer group", left, client.KafkaPython, false, re(`Leaving consumer group (?:\((?P<group>[^)]+)\)|(?P<group>\S+) \(member (?P<member>[^)]+)\))`)},
	{"(Re-)joining group", joining, "", false, re(`joining group (?P<group>[^\s("\\\[]+)`)},
	{"Successfully joined group", joined, client.KafkaPython, false, re(`joined group (?P<group>\S+) (?:with generation (?P<generation>\d+)|<Generation (?P<generation>\d+) \(member_id: (?P<member>[^,]+))`)},
	{"Joined group '", joined, client.Aiokafka, false, re(`group '(?P<group>[^']+)'.* member_id (?P<member>\S+)`)},
	{"LeaveGroup request succeeded", left, client.Aiokafka, false, nil},
	{"Updating subscribed topics", started, "", false, nil},
	{"Subscribed to topic", started, "", false, re(`Subscribed to topic(?:\(s\): [\[({]| pattern)`)},
	{"Heartbeat session expired", unheard, "", false, nil},
	{"UnknownMemberId", removed, "", false, nil},
	{"local member_id was not recognized", removed, "", false, nil},
	{"because it is rebalancing", disturbed, "", false, nil},
	{"Marking the coordinator dead", passing, "", false, nil},
	{"Connect attempt to <Broker", unreachable, "", false, nil},
	{"connection failed -- refreshing metadata", passing, "", false, nil},
	{"KafkaConnectionError", passing, "", false, re(`Closing connection|Fetch to node|Error sending`)},
	{"failed: Cancelled: <Broker", passing, "", false, nil},
	{">: socket disconnected", passing, "", false, nil},
	{"Error receiving network data", passing, "", false, nil},
	{"Error sending request data to <", passing, "", false, nil},
	{"Discovered coordinator", reached, "", false, nil},

	// Frameworks, whose lines may go on to quote their client's.
	{"Task is being killed", stopped, client.Connect, false, re(`WorkerSinkTask`)},
	{"uncaught and unrecoverable exception", stopped, client.Connect, false, re(`WorkerSinkTask`)},
	{"Exiting WorkerSinkTask", stopped, client.Connect, false, nil},
	{"uncaught and unrecoverable exception", sourceKilled, "", false, re(`WorkerSourceTask`)},
	{"Stopping after connector error", workerStopped, "", false, nil},
	{"ServiceLoader manifests", harmless, "", false, re(`All plugins have`)},
	{"Variables cannot be used in the 'plugin.path'", harmless, "", false, nil},
	{"Commit of offsets timed out", passing, client.Connect, false, nil},
	{"the thread is being fenced", removed, client.Streams, false, nil},
	{"Producer got fenced", aborted, "", false, nil},
	{"InvalidProducerEpochException", aborted, "", false, nil},
	{"ProducerFencedException", aborted, "", false, nil},
	{"TaskMigratedException", removed, client.Streams, false, nil},
	{"All stream threads have died", stopped, client.Streams, false, nil},
	{"from PENDING_ERROR to ERROR", stopped, client.Streams, false, nil},
	{"State transition from ", stopped, client.Streams, false, re(`stream-client .* from (?:RUNNING|REBALANCING) to ERROR`)}, // before 2.8
	{"Membership is in the following statuses", passing, "", false, nil},
	{"Processing exception handler is not enabled", harmless, "", false, nil},
	{"are not supported yet with the streams protocol", harmless, "", false, nil},
	{"Record in retry and not yet recovered", failed, client.Spring, false, nil},
	{"Seek to current after exception", failed, client.Spring, false, nil},
	{"Stopping container due to", stopped, client.Spring, false, nil},
	{"exception; stopping container", stopped, client.Spring, false, nil},
	{" exhausted for ", gaveUp, client.Spring, false, re(`Backoff .* exhausted for (?:(?P<topic>[\w.-]+)-(?P<partition>\d+)@(?P<offset>\d+)|ConsumerRecord\(topic = (?P<topic>[^,]+), partition = (?P<partition>\d+),.*? offset = (?P<offset>\d+))`)},
	{"and won't be retried", gaveUp, client.Spring, false, re(`topic = (?P<topic>[^,]+), partition = (?P<partition>\d+), offset = (?P<offset>\d+)`)},
	{"resolver returned non-existent partition", harmless, "", false, nil},
	{"seconds to be acknowledged", unacknowledged, client.SmallRye, false, re(`record (?P<offset>\d+) from topic[-/]partition '(?P<topic>\S+)-(?P<partition>\d+)' has waited for (?P<by>\d+) seconds(?:.*threshold \((?P<most>\d+) ms)?`)},
	{"has been nacked, fail-stop", stopped, client.SmallRye, false, nil},
	{"registering WC as failed", retried, "", false, re(`tp:(?P<topic>[\w.-]+)-(?P<partition>\d+):o:(?P<offset>\d+)`)},                     // Parallel Consumer
	{"Retrying of ", retried, client.Librdkafka, false, re(`on topic (?P<topic>\S+)[-/](?P<partition>\d+) from offset:? (?P<offset>\d+)`)}, // Karafka
	{" rebalance: ", present, client.Librdkafka, false, re(`Group \S+ rebalance: .* assigned`)},
	{"] Dispatched message ", gaveUp, client.Librdkafka, false, re(`message (?P<offset>\d+) from (?P<topic>\S+)[-/](?P<partition>\d+) to DLQ`)},

	// Java, and so Spring, Streams, Connect and Logstash.
	{"worker poll timeout has expired", workerTimeout, "", false, nil},
	{"consumer poll timeout has expired", evicted, client.Java, false, re(`Member (?P<member>\S+) sending LeaveGroup`)},
	{"consumer poll timeout has expired", evicted, client.Java, false, nil},
	{"exceeded approximately by", overran, client.Java, false, re(`by (?P<by>\d+) ms(?:\. Member (?P<member>\S+))?`)},
	{"Successfully joined group", joined, client.Java, false, re(`with generation (?:Generation\{generationId=)?(?P<generation>\d*)(?:.*memberId='(?P<member>[^']+)')?`)},
	{"transitioned from JOINING to", joined, client.Java, false, re(`Member (?P<member>\S+) with`)},
	{"(Re-)joining group", joining, client.Java, false, nil},
	{"Setting offset for partition", resumed, client.Java, false, re(`partition (?P<topic>\S+)-(?P<partition>\d+) to the committed offset \D*?(?P<offset>\d+)`)},
	{"Seeking to offset ", retried, client.Java, false, re(`offset (?P<offset>\d+) for partition (?P<topic>\S+)-(?P<partition>\d+)`)},
	{"newly assigned partitions", present, "", false, nil},
	{"Revoke previously assigned", revoked, client.Java, false, nil},
	{"Revoking previously assigned", revoked, "", false, nil},
	{"transitioned from RECONCILING to", present, client.Java, false, nil},
	{"Discovered group coordinator", reached, client.Java, false, nil},
	{"Found no committed offset", resumed, client.Java, false, re(`partition (?P<topic>\S+)-(?P<partition>\d+)`)},
	{"Subscribed to topic", started, client.Java, false, nil},
	{"Subscribed to pattern", started, client.Java, false, nil},
	{"Lost previously assigned", removed, client.Java, false, nil},
	{"due to the consumer is being closed", closed, client.Java, false, nil},
	{"due to the consumer unsubscribed", closed, client.Java, false, nil},
	{"App info kafka.consumer for", closed, client.Java, false, re(`for (?P<client>.+) unregistered`)},
	{"session timed out without receiving", unheard, client.Java, false, nil},
	{"encountered UNKNOWN_MEMBER_ID", removed, client.Java, false, nil},
	{"failed due to UNKNOWN_MEMBER_ID", removed, client.Java, false, nil},
	{"failed because of UNKNOWN_MEMBER_ID", removed, client.Java, false, nil},
	{"The record state is invalid", lockLost, "", false, nil},
	{"InvalidRecordStateException", lockLost, "", false, nil},
	{"could not be established", unreachable, "", false, re(`Connection to node`)},
	{"Bootstrap broker ", unreachable, "", false, re(`disconnected`)},
	{"due to socket connection setup timeout", unreachable, "", false, nil},
	{"is unavailable or invalid", passing, "", false, re(`Group coordinator`)},
	{"still have unstable offsets", passing, "", false, nil},
	{"ILLEGAL_GENERATION", passing, "", false, re(`(?:encountered|failed due to) ILLEGAL`)},
	{"transitioned from ", removed, client.Java, false, re(`Member (?P<member>\S+) with.* to FENCED\b`)},
	{"transitioned from ", stopped, client.Java, false, re(`Member \S+ with.* to FATAL\b`)},
	{"TOPIC_AUTHORIZATION_FAILED", denied, client.Java, false, re(`\[Consumer .*[{ ](?P<topic>[\w.-]+)=TOPIC_AUTH`)},
	{"Not authorized to read from partition", denied, client.Java, false, re(`from partition (?P<topic>\S+)-\d+`)},
	{"=UNKNOWN_TOPIC_OR_PARTITION", missing, client.Java, false, re(`\[Consumer .*[{ ](?P<topic>[\w.-]+)=UNKNOWN_TOPIC`)},
	{"error in fetch for partition", missing, client.Java, false, re(`Received (?:unknown|inconsistent) topic .* for partition (?P<topic>\S+)-\d+`)},
	{"is out of range for partition", outOfRange, "", false, re(`resetting offset`)},
	{"is out of range for topic-partition", outOfRange, "", false, nil},
	{"offset reset (at offset", outOfRange, client.Librdkafka, false, re(`Offset out of range`)},
	{"reported a recoverable issue", passing, "", false, nil},
	{"Error while fetching metadata", passing, "", false, nil},
	{"errors.DisconnectException", disconnected, "", false, re(`^org\.apache`)},
	{"Error sending fetch request", harmless, "", false, nil},
	{"Received unknown topic error", harmless, "", false, re(`AdminClient`)},
	{"t a known config", harmless, "", false, nil},
	{"supplied but are not used yet", harmless, "", false, nil},
	{"MemberIdRequiredException", harmless, "", false, nil},
	{"needs to have a valid member id", harmless, "", false, nil},
	{"group is already rebalancing", disturbed, client.Java, false, nil},
	{"heartbeat failed since group is rebalancing", disturbed, client.Java, false, nil},
	{"Error deserializing ", undecodable, client.Java, false, re(`for partition (?P<topic>\S+)-(?P<partition>\d+) at offset (?P<offset>\d+)`)},
	{"ConsumerConfig values", dumpBegins, client.Java, false, nil},
	{"Config values:", dumpEnds, "", false, nil},
	{"max.poll.records = ", setting, "", false, nil},
	{"max.poll.interval.ms = ", setting, "", false, nil},
	{"group.id = ", setting, "", false, nil},
	{"client.id = ", setting, "", false, nil},

	// librdkafka names no group. It checks twice a second, so "by" is not the overrun.
	{"Application maximum poll interval", evicted, client.Librdkafka, false, re(`\((?P<limit>\d+)ms\) exceeded by (?P<by>\d+)ms.*leaving group`)},
	{"Application maximum poll interval", returned, client.Librdkafka, false, re(`\((?P<limit>\d+)ms\) exceeded by (?P<by>\d+)ms`)},
	{"(max.poll.interval.ms) exceeded", returned, client.Librdkafka, false, nil},
	{"Application maximum poll interval", returned, client.Librdkafka, false, re(`interval \((?P<limit>\d+)ms\)`)},
	{"MAX_POLL_EXCEEDED", returned, client.Librdkafka, false, nil},
	{"PollExceeded", returned, client.Librdkafka, false, nil},
	{"Consumer group session timed out", expired, client.Librdkafka, false, nil},
	{"Group partition assignment lost", removed, client.Librdkafka, false, nil},
	{"Broker: Unknown member", removed, client.Librdkafka, false, nil},
	{"Broker: Specified group generation", removed, client.Librdkafka, false, nil},
	{"Broker: Group rebalance in progress", disturbed, client.Librdkafka, false, nil},
	{"Broker transport failure", unreachable, "", false, nil},
	{"failed: Connection refused", unreachable, "", false, re(`\[thrd:`)},
	{"No offset stored", harmless, "", false, nil},
	{"changed join state ", present, client.Librdkafka, false, re(`-> steady`)},
	{"brokers are down", unreachable, "", false, nil},

	// KafkaJS has no poll limit: a slow handler keeps it from sending heartbeats.
	{"Consumer has joined the group", joined, client.KafkaJS, false, nil},
	{"is not aware of this member, re-joining", removed, client.KafkaJS, false, nil},
	{"is rebalancing, re-joining", disturbed, client.KafkaJS, false, nil},
	{"[Consumer] Stopped", closed, client.KafkaJS, false, nil},
	{"is not aware of this member", removed, client.KafkaJS, false, re(`(?i)kafkajs|\[Connection\] Response`)},
	{"so a rejoin is needed", disturbed, "", false, nil},
	{"Error when calling eachMessage", retried, client.KafkaJS, false, re(`(?s)\noffset=(?P<offset>\d+).*\npartition=(?P<partition>\d+).*\ntopic=(?P<topic>\S+)`)},
	{"The coordinator is loading", passing, "", false, nil},
	{"[Consumer] Crash: ", stopped, client.KafkaJS, false, nil},
	{"Restarting the consumer in", joining, client.KafkaJS, false, nil},

	// The Go clients have no poll limit either.
	{"provided member is not known", removed, client.Sarama, false, nil},
	{"because consuming was taking too long", lagging, client.Sarama, false, nil},
	{"added subscription to", present, client.Sarama, false, nil},
	{"rebalance for the group is in progress", disturbed, client.Sarama, false, nil},
	{"client has run out of available brokers", unreachable, "", false, nil},
	{"close seed broker", harmless, "", false, nil},
	{"Joined group ", joined, client.KafkaGo, false, re(`Joined group (?P<group>\S+) as member (?P<member>.+) in generation (?P<generation>\d+)`)},
	{"Leaving group ", closed, client.KafkaGo, false, re(`Leaving group (?P<group>\S+), member`)},
	{"] Unknown Member ID", removed, client.KafkaGo, false, nil},
	{"] Illegal Generation", removed, client.KafkaGo, false, nil},
	{"] Rebalance In Progress", disturbed, client.KafkaGo, false, nil},
	{"no messages received from kafka within", harmless, "", false, nil},
	{"UNKNOWN_MEMBER_ID: The coordinator", removed, client.FranzGo, false, nil},
	{"ILLEGAL_GENERATION: Specified", removed, client.FranzGo, false, nil},
	{"REBALANCE_IN_PROGRESS: The group", disturbed, client.FranzGo, false, nil},
	{"new group session begun", joined, client.FranzGo, false, nil},

	// Several clients.
	{"not part of an active group", commitFailed, "", false, nil},
	{"Commit cannot be completed since the group", commitFailed, "", false, nil},
	{"is not aware of this member", removed, "", false, nil},
	{"group generation id is not valid", removed, "", false, nil},
	{"coordinator is not available", passing, "", false, nil},
	{"Coordinator Not Available", passing, "", false, nil},
	{"CoordinatorNotAvailable", passing, "", false, nil},
	{"is not the correct coordinator", passing, "", false, nil},
	{" exited with code ", died, "", false, re(`^(?P<stream>[\w.-]+) exited with code (?:[1-9]|137)\b`)}, // Compose
	{"process exited with", died, "", false, re(`exited with (?:code |status )?(?:[1-9]|137)\b`)},
	{"Traceback (most recent call last)", raised, "", false, re(`^Traceback`)},
	{"Exception in thread ", uncaught, "", false, re(`(?i)kafka`)},
	{"java.lang.OutOfMemoryError", uncaught, "", false, nil}, // it ends whichever thread meets it
	{"Caused by: ", rootCause, "", false, nil},

	// librdkafka's debug lines, which show a consumer and not its health.
	{"Heartbeat for group ", noted, client.Librdkafka, false, nil},
	{"join state ", noted, client.Librdkafka, false, nil},
	{"join-state ", noted, client.Librdkafka, false, nil},

	// Signs that an error or a warning is about Kafka, where it does not say so.
	{"mer clientId=", mention, "", false, nil},
	{"Producer clientId=", mention, "", false, nil},
	{"stream-thread [", mention, "", false, nil},
	{"stream-client [", mention, "", false, nil},
	{"WorkerSinkTask", mention, "", false, nil},
	{"o.a.k.c.c.i", mention, "", false, nil},
	{"[thrd:main]", mention, "", false, nil},
	{"consumer group", mention, "", false, nil},
	{"consumergroup", mention, "", false, nil},
	{"consumer error", mention, "", false, nil},
	{"rebalancing", mention, "", false, nil},
	{" rebalance ", mention, "", false, nil},
	{"offset commit", mention, "", false, nil},
	{"commit failed", mention, "", false, nil},
	{"commit offset", mention, "", false, nil},
	{"GroupCoordinator", mention, "", false, nil},
	{"group coordinator", mention, "", false, nil},
	{"Consumer consuming error", mention, "", false, nil},
	{"o.s.k.l.Def", mention, "", false, nil},
	{"ListenerContainer", mention, "", false, nil},
	{"Exception raised when processing", mention, "", false, nil},
	{"Data polling error", mention, "", false, nil},
	{"Listener fetch loop error", mention, "", false, nil},
}
