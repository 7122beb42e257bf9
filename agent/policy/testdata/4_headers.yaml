- relocate: {stripPrefix: /a, addPrefix: /b, redirects: true, cookiePath: true}
- relocate: {replaceRedirects: &from [{from: a, to: b}], replaceCookieDomains: *from, replaceCookiePaths: *from,
             redirectBase: "https://$host"}
- relocate: {replaceRedirects: &regex [{regex: a, to: b}], replaceCookieDomains: *regex, replaceCookiePaths: *regex}
- headers:
    variables: [{name: a, value: b}]
    request: &edits [{name: a, action: add, value: $a, when: [{value: $host, equals: a, negate: true}]}]
    response: *edits
- headers:
    request: [{name: a, when: [{value: $host, matches: a}]}]
    response: [{name: a, when: [{value: $host, matches: a}], statuses: [200], contentTypes: [a/b], secondsFromNow: 1}]
