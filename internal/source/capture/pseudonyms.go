package capture

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

// pseudonyms replaces names word by word, and always a word by the same other.
// Rules read names: `consumer-invoices-1` is a Java client of group `invoices`.
// So the words that clients themselves generate stay, and it becomes
// `consumer-n0007-0002`, of group `n0007`.
type pseudonyms struct {
	words map[string]string
	hosts map[string]string
}

// word is a run of anything but the punctuation that generated names use.
var word = regexp.MustCompile(`[^-_./:@() ]+`)

var internalTopics = []string{cluster.OffsetsTopic, "__transaction_state", cluster.ShareTopic}

func newPseudonyms() *pseudonyms {
	p := &pseudonyms{words: make(map[string]string), hosts: make(map[string]string)}
	for _, generated := range word.FindAllString(strings.Join(client.Vocabulary(), " "), -1) {
		p.words[generated] = generated
	}
	return p
}

func (p *pseudonyms) name(name string) string {
	if slices.Contains(internalTopics, name) {
		return name
	}
	return word.ReplaceAllStringFunc(name, p.word)
}

func (p *pseudonyms) word(original string) string {
	if _, known := p.words[original]; !known {
		format := "n%04d"
		if strings.Trim(original, "0123456789") == "" {
			format = "%04d" // a number stays a number
		}
		p.words[original] = fmt.Sprintf(format, len(p.words))
	}
	return p.words[original]
}

func (p *pseudonyms) sortedNames(names cluster.Names) cluster.Names {
	return slices.Sorted(slices.Values(each(names, p.name)))
}

func (p *pseudonyms) host(address string) string {
	if _, known := p.hosts[address]; !known && address != "" {
		p.hosts[address] = fmt.Sprint("host-", len(p.hosts)+1)
	}
	return p.hosts[address]
}
