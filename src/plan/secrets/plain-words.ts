/** Words of this field's prose and of its tools' errors. A word that is not among them may be somebody's value. */

const WORDS = `
1password a abandon abandons abbreviation able abort aborted about above absent absolute accents accept acceptable
acceptance accepted accepts access accidents account accounts accumulate acknowledged acl acls acquiring across act
action active actor acts adaptation add added adding additions address addresses adds administration administrators
adopt adoption advice advise advised aes128 aes256 affected afresh after afterwards again against age agent agents ahead
alias alike alive all allow allow_stopping_for_update allowed allows alone already also alternate always ambiguous among
an analysis analytics and another answer answered answers any anyone anything anyway anywhere apart api apigateway app
appear appears appended appends application applied applies apply approval approvals approve approved approver approvers
approves approving apps architect architecture archive are argument arguments arm arn arns around arrive arrived
arriving artifact as ascii aside ask asked asks assertion assign assignment assignments associating associations at
attached attaching attachment attempt attestation attribute attributes audit authentication author authorization
authorized authorizing authors auto automatically automation availability available avoid awaited away aws azure azurerm
b back backend backends backups bad balancer balancers bare base base64 bash basic batch be bearer because become
becomes been before began begin begins behaviour behind being belong belongs below benchmark benchmarks beneath beside
besides between bill binary binding binds bits bitwarden blank blast blob blobs block blocked blocker blocks blueprint
blueprints body boolean boot boots both bound branch branches breach breaks bring brings broken broker brokers brought
browser bucket budget build builder builds built bullet bundle bus busy but by byte bytecode bytes cache cached caches
call called caller calling calls came can cancelled cannot canonical capacity careless carries carry case catalog catch
catches cause cel certificate certificates chain change changed changes changing channel characters chat cheap check
checked checking checkout checkov checks checksums child children choice choices choose chooses chose chosen chromium ci
cidr cidrcontains cidrsdisjoint circle cited cites claim clash claude clean cleanly cleanup clear clears cli client
clients clock clone close closed closes closest cloud cloudfront clouds cloudwatch cluster clusters code codes codex
coding colleagues collection collections colour column columns come comes command commands commas comment comments
commit commits committed commonjs compare compared compares compatibility compiled completes completing completion
completions compromised compute computed concurrent conda condition conditional conditionals conditions config
configuration configurations configuring confirm confirmed confirms conflict connect connection constraint constraints
container containers contenders content context contract contradicts contributing contributor controller controls
convention conventions conversational conversions converted converts copied copilot copy cores correct corrects cosmos
cost costs could count counted counts cover covers cpu crash crashed crashes create create_before_destroy created
creates creating credential credentials criteria criterion critic critical current cursor cut cycle cycles daily damaged
dangerous dark data database databricks dataset date day days db dead deadline decidable decide decided decides decision
decisions declaration declarations declare declared declares decline decrypt decrypts deep deeper default defaults
defers defines definitions delete deleted deletes deleting deletion deliver delivered deliveries delivers delivery
demand denied deny departed departures depend dependencies dependency depends deploy deployed deployments deploys
deprecated deprecation deprecations depth derives describe described describes describing description descriptions
design designs destroy destroyed destroying destroys destruction destructive detaching detail details detects
devdependency diagnosis diagram dial diary did died dies diff differ difference different differs digest digests digits
dims dir direct direction directive directives directly directories directory disagree disallowed disclosure discover
discovered disk disks distinct distribution divide dns do doctor document documented documents does doing domain done
doubt down download downloaded draft drafted drafts draining draw drawn draws drift drive drivers drives drop drops
dummy duplicate durations during dynamodb each earlier early eastus ebs ec2 ecr ecs ed25519 edit edited editing editor
editors edits effect egress eight eip either eks elastic element else elsewhere email empty emulate emulator emulators
enabled encoded encodes encoding encrypt encrypted encryption end ended endpoint endpoints ends enforce enforced
enforces engine engineer engines enough enters entity entries entry enumerations environment ephemeral equal error
errored errors es escaped estimate evaluate evaluated evaluating even event events ever every everyone everything
everywhere evidence exact exactly example examples exceeded except exception exceptions exclude exec executing exist
existing exists exit exits expected expects expire expired expiry explicit exports expression expressions external extra
fact facts fail failed failing fails failure failures fairest fake false family far fast fault faults faulty features
feedback feedforward feeds fetch fetched fetches few field fields figure figures file files filled fills filter
filtering filters final find finding findings finds fine fingerprint finish finished finishes fired fires firewall
firewalls first fish fit fitted five fix fixed fixes fixing fixture fixtures flag flags floor fmt focus folded folder
folders folds follow followed following follows for forbid forbidden forbids force forces forge forgery forget forks
form format formats formatted formatting forms forwarded found four free frees frequent fresh from frozen full function
functions further gain gains gap gaps gate gated gates gateway gateways gave gb gemini generated generic get gets ghz
git github gitlab give given gives global go goes gone good google granted grants graph gravest group groups guard
guards guess guessed guide had half hand handed handling handoff hands handshake happen happened happens hard hardcoded
hardware harm harmless harness has hash hashed hashes hashicorp have hcl held here hidden hide hides high highlight
history hold holder holds hole home hook hooks host hosts how hsm html http https hub hubs hyphens iam id ide identified
identifier identities identity idle ids if ignore ignore_changes ignored ignores illegal image images implement implies
import imported importing imports improve in inappropriate include included includes incomplete inconsistent incorrect
independent index indexes inferred infracost infrastructure ingress init initialization inject injected inline inner
innocent inode input inputs insecure inside insights install installed installers installing installs instance instances
instant instead insufficient intake integer intent interactive interface interfaces internal internet interpret
interpretations interpreted interrupt interrupted interruption into introduces invalid iot ips ipv4 ipv6 is it item
items its itself jail javascript job jobs joined joins journal journals json jsonencode judge judged judgements judges
just jwt k8s keep keeps kept key keyed keys keyvault kill killed kind kinds kiro kms know known knows kubernetes labels
lack lacks lake lambda language lapses large larger last lastpass lasts later latest lay layer layers layout leads
leaked learned learning learnings lease leases least leave leaves ledger left length less lesson lessons let lets letter
letters level levels libraries library lie lies lifts light like likes limit limits line lineage linear lines link links
linted lints linux list listed listener listing listings lists literal live load loading local local-exec locally locals
location lock locked locking locks log logical login logs lone long longer longest look looked looking looks lookup loop
loopback loops loosen loosening loosens loses loss lost low lower lowercase machine machines macos macros made main
maintenance major make maker makers makes malformed mamba manage managed management manager manages managing mandatory
manual many map mapping maps margin mark markdown marked marker marks match matches material matters maximum may mb mcp
md5 mean meaning means meanwhile measured measuring median medium meet meets members memory merge merged merges message
messages messaging met metadata method mfa micromamba microsoft might migrated migration milder min mind minimum minor
minutes mirror mirrors mismatch miss missed missing misspelt mistakes misused mixes mocked mode model models modifying
module modules moment monitoring month monthly more most mostly moto move moved moves moving ms much multiple must mysql
n name named names namespace naming narrower nat natively near nearest need needed needs neighbours neither nested
nesting network networks neurips never new newer newest next no nobody node nodes noisy none nor not note noted notes
nothing notices notification notifications now npm nsg nudged nudges null number numbers numeric oauth oauth2 object
objects observations observe obstruction occurrence of off offer offered offers offline often oftype oidc ok okay old
older oldest on once one ones only open opencode opened opens opentofu operation option optional optionally options or
orchestrator order ordered ordinary org organization origin other others otherwise out outbound outer output outputs
outside over overlap overlaps override overrides overshoot overwrite overwrites overwritten own owned owner owners owns
pack package packages packs page paid pair parameter parent parse parsed parses parsing part partial particular
partitions parts party pass passed passes passing password past patch path paths pattern patterns payload payloads peak
peer peerings people perform perimeters periodic permission permissions permitted persist person phase picks picture pin
pinned pinning pins pip pipeline pipelines pipes pitfall pitfalls place placeholder places plain plaintext plan plane
planes planned plans plays plugin plugins point pointed policies policy polling pool pools port portable ports possibly
postcondition postgresql power powershell precondition prefer prefix prefixes prepare present pressure prevention
prevents previous price prices principal principle principles print prints priorities priority private problem problems
process processes produced produces production profiles program programs progress project projects prompt prompts proof
propagated property propose proposed prose protect protected protection protocol prove proved proven provided provider
providers provides provisioner provisioners proxies proxy public publish published pull purge purged purpose push pushed
pushes put puts putting python queries question questions queue queues quick quickstarts quota quotas quote quotes r
radius raise ran random range ranges rate ratio ratios rdp rds reach reachability reached reaches reaching read readers
reading reads ready real reason reasons receipt recipe recipes recipient recognised recommendations recommended record
recorded records redacted redefine redirection redis redrive reference references referred refers refersto refreshed
refusal refuse refused refuses region regions registers registries registry rego regular rehearsal rehearse rehearsed
rehearses reject rejected rejects relative relays release releases releasing remain remaining remakes remedy remembered
remembers remote remote-exec remove removed removes removing rename renamed render renders reopen reopening reopens
reorder reordered repeat repeatable repeated repeating repeats replace replaced replacement replaces replacing replay
replays replies reply reported reports repositories repository request requested requester requests require required
requirement requirements rerun reruns reserved reset resized resolve resolved resolves resource resources response rest
restart restarts restore restored result results resume resumes retention retired retries retrieving retry return
returned returns reverse revert review reviewed reviewer reviews revocation revoke revoked rewrite rewrites rewriting
rewritten right road role roles rotated round rounds route route53 routes row rows rsa2048 rsa4096 rsync rule rules run
runbooks runner running runs s s3 safe same saml sample samples sandbox sarif save saved saves saving saw say says scale
scan scanner scanners schedule schema schemas scheme scope score scored scores script scripted scripts seal sealed
second seconds secret secrets section secure security see seeded seems seen sees select selection self send sending
sends senior sense sensible sensitive sensors sent sentence separate serial serve served server servers serves service
services session set sets setting settings settle settled settles setup seven several severity sha1 sha256 sha512 shape
shaped shapes share shared shares shell shim short shortened shorter should show showed shown shows side sigint sign
signal signals signature signatures signed signer signers signing signs silence silenced silent silently simple since
single six size skill skip skipped skipping skips sku skus sleeps slots slow slower small smaller snapshot snapshots sns
so sockets soft solo solution solutions some someone something sometimes soon source sources space spacing speaks
special speed spelled spends spent splat split sql sqs ssh ssl ssm stable stack stacks stage stages stale stand standard
stands start started starting starts state statement states static status stay stays stderr stdin stdio stdout step
steps still stop stopped stops storage store stored stores stream streamed stricter strictest string strings strong
structural structured style subject submit submitted submodules subnet subnets subscription substitutions succeeded such
suite summary supplied supported supports sure surplus survives suspend swapped switches symbolic symbols synapse syntax
system systems table tables tag taggable tags take taken takes talk talking tarball target targets task tasks tbd tcp
team teams tell tells template templates temporary ten tenant terminal terraform test tested tests text texts tfgate
tflint tfvars than that the their them themselves then there these they thing things third this those though thousands
three throttling through throw throws tied tighten time timed timeout times timestamps title tls to todo tofu together
token tokens told too tool tools top topic total touch touches trace tracked tradeoffs traffic trail translated
translates treat trial tried tries true trust trusted trusts try trying tuned tuple turn turned turns twenty twice two
type typed types udp unable unasked unauthorized unavailable unchanged undecided undeclared undefined under undo
unexpected unformatted uninstalls union unions unique unknown unless unlike unlock unlocked unmanaged unpriced
unreachable unreadable unrecognized unseen unset unsetting unsigned unsuitable unsupported untested until untouched
untrusted unused up update updates updating upgrade upgraded upper uppercase url urls usage usd use used user users uses
using usual utc utf8 uuid valid validate validation value values var variable variables vault vaults verb verbs verdict
verifies verify version versioned versioning versions via view views violation virtual visible vitest voids volume
vouches vpc wait waiting waits waive waived waiver waivers waives walks wall want wants warm warned warning warnings
warns was way ways weak weaker web weekly weigh well were what whatever when where whether which while who whoever whole
whom whose why wider widest will window windows wins wire with withdrawn withheld within without word words work worked
working workloads works workspace workspaces worth would wrapped wrappers write writer writers writes writing written
wrong wrote wsl x x509 xeon yaml yearly yes yet you your yours yourself zipped zod zone zones zsh
`;

/** More of the engines' sentences. They make a message readable, and have no say in what is a secret. */
const OF_MESSAGES = `
accessed accessible according acquire actions actual actually addition additional adjust affect affects allowing along
alphanumeric alternatively although ambiguity amount applicable applying appropriate arbitrary asking assigned
associated assume assumed attach attempted attempting attempts authenticate authenticated automatic based beginning
behavior belonging better brace bracket brackets bug calculate calculated cancel canceled cases caused causes certain
clause closing colon combination combined comma command common comparison compatible complete completed completely
configure configured conflicting conflicts conform connecting consider considered consist consistent contain contained
containing contains contents continue conversion convert correctly correspond corresponding creation currently decimal
declaring decode decoded define defined definition dependent depending deposed derived desired destination detected
determine determined differences disable disabled documentation due duplicates duration dynamic dynamically elements
enable enables enabling encode encountered ensure entire equivalent escape evaluates evaluation exceed execute executed
execution expect expecting explicitly exported extension feature filename formatted fully future generally generate
generating greater handle having help higher however identical identifiers identify ignoring immediately implementation
implicitly including inclusive incompatible indexed indicate indicates indices individual information initial initialize
initialized installation integers intended interpolation issue iterate keyword likely limitation limited literally
loaded locate making manually matching migrate modified modify mutually necessary newline newly normally notation
occurred omitted opening operation operations operator original overridden pending perform performed performing planning
please position positive possible precedence prevent previously prior probably proceed processing produce properly
properties provide providing rather receive received recent recognize recognized recover refer referenced referring
refresh regardless related relevant rely remains removal report represent representation requires restricted resulting
retrieve satisfy selected separated separately sequence similar simply situations specific specification specified
specifies specify statically structure subsequent subset succeed success successful successfully suffix suitable
targeted targeting temporarily therefore treated typically underlying unmodified unspecified updated upon useful usually
validated validating various wish zero
`;

let known: Set<string> | undefined;
let inMessages: Set<string> | undefined;

export function isWordOfMessages(word: string): boolean {
  inMessages ??= new Set(OF_MESSAGES.trim().split(/\s/));
  return inMessages.has(word.charAt(0).toLowerCase() + word.slice(1));
}

/** In lower case, capitalised or in capitals, as prose has it. */
export function isPlainWord(word: string): boolean {
  known ??= new Set(WORDS.trim().split(/\s/));
  const rest = word.slice(1);
  return known.has(word.toLowerCase()) && (rest === rest.toLowerCase() || word === word.toUpperCase());
}
