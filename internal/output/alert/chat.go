package alert

import (
	"strings"

	"github.com/foghorn/foghorn/internal/model/finding"
)

// slackEscaper keeps a name from becoming a link or a mention.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

var slackStyle = style{bold: "*", paste: func(lines string) string { return "```" + strings.ReplaceAll(lines, "`", `\x60`) + "```" }}

func slackMessage(alerts []Alert) any {
	var parts []string
	for _, it := range digest(alerts, slackStyle) {
		lines := []string{slackEscaper.Replace(it.title + "\n" + it.body)}
		for _, link := range it.links() {
			lines = append(lines, "<"+slackEscaper.Replace(link[1])+"|"+link[0]+">")
		}
		parts = append(parts, strings.Join(lines, "\n"))
	}
	return map[string]any{"text": strings.Join(parts, "\n\n"), "unfurl_links": false}
}

const (
	// mostCard is well under the 28 kB that Teams takes, which is approximate and counts its own markup.
	mostCard = 20_000
	// mostCardText keeps one item within that, even if JSON spells each byte in six.
	mostCardText = 3000
)

// teamsMessage is an Adaptive Card, as a Workflows webhook takes it. Its text is in runs, since a TextBlock would take a name for Markdown.
func teamsMessage(alerts []Alert) any {
	type object = map[string]any
	var body []object
	for _, it := range digest(alerts, unstyled) {
		colour := map[finding.Severity]string{finding.Critical: "Attention", finding.Warning: "Warning"}[it.Severity]
		if !it.firing() {
			colour = "Good"
		}
		body = append(body,
			object{"type": "RichTextBlock", "separator": len(body) > 0, "inlines": []object{{"type": "TextRun", "text": it.title, "weight": "Bolder", "color": colour}}},
			object{"type": "RichTextBlock", "inlines": []object{{"type": "TextRun", "text": wholeLines(it.body, mostCardText)}}})
		var actions []object
		for _, link := range it.links() {
			actions = append(actions, object{"type": "Action.OpenUrl", "title": link[0], "url": link[1]})
		}
		if len(actions) > 0 {
			body = append(body, object{"type": "ActionSet", "actions": actions})
		}
	}
	card := object{"type": "AdaptiveCard", "version": "1.2", "$schema": "http://adaptivecards.io/schemas/adaptive-card.json", "body": body, "msteams": object{"width": "Full"}}
	return object{"type": "message", "attachments": []object{{"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": nil, "content": card}}}
}

// wholeLines cuts a text to so many bytes at the end of a line, since half a command would do something else.
func wholeLines(text string, most int) string {
	if len(text) <= most {
		return text
	}
	text = strings.ToValidUTF8(text[:most], "")
	if end := strings.LastIndexByte(text, '\n'); end > 0 {
		text = text[:end]
	}
	return text + "\nThe rest is on the finding's page."
}
