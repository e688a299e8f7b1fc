BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0009');
CREATE TABLE attempts (
	callout_id BIGINT NOT NULL, 
	number INTEGER NOT NULL, 
	started_at BIGINT NOT NULL, 
	duration_ms INTEGER, 
	outcome TEXT, 
	status_code INTEGER, 
	error TEXT, 
	response TEXT, agent_id TEXT, agent_source TEXT, fact BIGINT, key_version INTEGER, body_digest INTEGER, 
	PRIMARY KEY (callout_id, number)
)
 WITHOUT ROWID

;
INSERT INTO "attempts" VALUES(5,1,1780304404089800,4,'rejected',422,'HTTP 422: Scripted failure','{"success": false, "error": "Scripted failure"}','005Qy00000sax24IAA','closed_by',1,0,892242613);
INSERT INTO "attempts" VALUES(8,1,1780563603500115,7,'success',200,NULL,'{"success": true, "secretKey": "***"}','005Qy00000sax24IAA','closed_by',1,0,972153624);
INSERT INTO "attempts" VALUES(9,1,1780563605354990,4,'unknown',504,'HTTP 504: Scripted failure','{"success": false, "error": "Scripted failure"}','005Qy00000Uufq7IAB','closed_by',1,0,837646295);
INSERT INTO "attempts" VALUES(9,2,1780563605497544,2,'success',200,NULL,'{"success": true, "secretKey": "***"}','005Qy00000Uufq7IAB','closed_by',1,0,837646295);
INSERT INTO "attempts" VALUES(10,1,1780563606251659,5,'rejected',422,'HTTP 422: Scripted failure','{"success": false, "error": "Scripted failure"}','005Qy000007EOeAIAW','closed_by',1,0,1774776871);
INSERT INTO "attempts" VALUES(12,1,1780570803159379,6,'success',200,NULL,'{"success": true, "secretKey": "***"}','005Qy00000GHEE1IAP','closed_by',1,0,275361548);
INSERT INTO "attempts" VALUES(21,1,1780650007428237,14,'success',200,NULL,'{"success": true, "secretKey": "***"}','005Qy000007EOeAIAW','closed_by',1,0,624436012);
INSERT INTO "attempts" VALUES(22,1,1780650007917260,2,'success',200,NULL,'{"success": true, "secretKey": "***"}','005Qy00000GHEE1IAP','closed_by',2,0,770528453);
INSERT INTO "attempts" VALUES(23,1,1780650008608496,15,'success',200,NULL,'{"success": true, "secretKey": "***"}','005Qy00000sax24IAA','closed_by',1,0,1879000976);
INSERT INTO "attempts" VALUES(24,1,1780650009124339,2,'success',200,NULL,'{"success": true, "token": "***"}','005Qy00000Uufq7IAB','closed_by',1,0,993088397);
INSERT INTO "attempts" VALUES(25,1,1780650010974630,30,'success',200,NULL,'{"success": true, "secretKey": "***"}','005Qy000007EOeAIAW','closed_by',1,0,2083002074);
INSERT INTO "attempts" VALUES(26,1,1780650010974630,27,'success',200,NULL,'{"success": true, "secretKey": "***"}','005Qy00000GHEE1IAP','closed_by',1,0,1682921706);
INSERT INTO "attempts" VALUES(27,1,1780650012715579,6,'success',200,NULL,'{"success": true, "secretKey": "***"}','005Qy000007EOeAIAW','closed_by',1,0,280148208);
INSERT INTO "attempts" VALUES(28,1,1780650013652250,3,'error',500,'HTTP 500: Could not process the Case','{"success": false, "error": "Could not process the Case"}','005Qy00000GHEE1IAP','closed_by',1,0,107569853);
INSERT INTO "attempts" VALUES(28,2,1780650013827951,5,'error',500,'HTTP 500: Could not process the Case','{"success": false, "error": "Could not process the Case"}','005Qy00000GHEE1IAP','closed_by',1,0,107569853);
INSERT INTO "attempts" VALUES(29,1,1780650014365741,5,'unknown',504,'HTTP 504: Scripted failure','{"success": false, "error": "Scripted failure"}','005Qy00000sax24IAA','closed_by',1,0,1895659354);
INSERT INTO "attempts" VALUES(29,2,1780650014476293,9,'unknown',504,'HTTP 504: Scripted failure','{"success": false, "error": "Scripted failure"}','005Qy00000sax24IAA','closed_by',1,0,1895659354);
INSERT INTO "attempts" VALUES(30,1,1780650015148294,2,'error',503,'HTTP 503: Scripted failure','{"success": false, "error": "Scripted failure"}','005Qy00000Uufq7IAB','closed_by',1,0,1779424165);
INSERT INTO "attempts" VALUES(31,1,1780650015673348,NULL,NULL,NULL,NULL,NULL,'005Qy000007EOeAIAW','closed_by',1,0,1436670490);
CREATE TABLE audit (
	id INTEGER NOT NULL, 
	at BIGINT NOT NULL, 
	actor TEXT NOT NULL, 
	action TEXT NOT NULL, 
	callout_id BIGINT, 
	detail TEXT NOT NULL, batch JSON, batch_first BIGINT, batch_last BIGINT, 
	PRIMARY KEY (id)
);
INSERT INTO "audit" VALUES(1,1780304400167287,'caserelay','setting',NULL,'MAX_RUNNING_JOBS: from 50 to 20',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(2,1780304400167287,'caserelay','setting',NULL,'WORKFORCE_RATE_LIMIT: from none to 500.0',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(3,1780304400167287,'caserelay','setting',NULL,'WORKFORCE_FIELDS: from {"id": "Id", "agentid": "Agent.Id"} to {"id": "Id", "agentid": "Agent.Id", "mail": "Agent.Email", "priority": "Priority"}',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(4,1780304400167287,'caserelay','setting',NULL,'CASE_FILTER: from none to Priority != ''Low''',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(5,1780304400167287,'caserelay','setting',NULL,'IGNORED_AGENTS: from none to 005Qy000003mB6YIAU',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(6,1780304400306301,'operator','pause',NULL,'',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(7,1780304400889313,'caserelay','cancel',NULL,'1 callout closed before START_AT, 2026-06-01T08:30:00Z','[1]',1,1);
INSERT INTO "audit" VALUES(8,1780304400894991,'caserelay','setting',NULL,'START_AT: from none to 2026-06-01T08:30:00Z',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(9,1780304401144138,'operator','resume',NULL,'',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(10,1780304404358704,'operator','pause',NULL,'',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(11,1780304404619502,'operator','cancel',6,'it was pending',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(12,1780311601968653,'operator','resume',NULL,'',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(13,1780563602532498,'cli','dismiss_missing',NULL,'1 closures',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(14,1780563606561017,'operator','pause',NULL,'',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(15,1780563607289953,'operator','cancel',11,'it was pending',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(16,1780570802899351,'operator','resume',NULL,'',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(17,1780650006722663,'operator','pause',NULL,'',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(18,1780650006983566,'operator','resume',NULL,'',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(19,1780650010368168,'cli','backfill',NULL,'chain 5: 2026-05-22T09:00:00Z to 2026-05-23T09:00:00Z',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(20,1780650012883260,'cli','token.create',NULL,'viewer, viewer',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(21,1780650012883260,'cli','token.create',NULL,'night shift, operator',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(22,1780650012883260,'cli','token.create',NULL,'revoked, operator',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(23,1780650012883260,'cli','token.revoke',NULL,'revoked',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(24,1780650017846086,'operator','pause',NULL,'',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(25,1780650018580342,'operator','resume',NULL,'',NULL,NULL,NULL);
INSERT INTO "audit" VALUES(26,1780650018819124,'operator','force_resend',21,'it was delivered',NULL,NULL,NULL);
CREATE TABLE "batch_chunks" (
	chain_id BIGINT NOT NULL, 
	number INTEGER NOT NULL, 
	content TEXT NOT NULL, 
	PRIMARY KEY (chain_id, number)
);
INSERT INTO "batch_chunks" VALUES(1,2,'[20, 21, 22, 23, 24, 25, 26, 27, 28, 29]');
INSERT INTO "batch_chunks" VALUES(1,3,'[30, 31, 32, 33, 34, 35, 36, 37, 38, 39]');
INSERT INTO "batch_chunks" VALUES(1,4,'[40, 41, 42, 43, 44, 45, 46, 47, 48, 49]');
CREATE TABLE callouts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	case_id TEXT NOT NULL, 
	closed_at BIGINT NOT NULL, 
	case_number TEXT, 
	agent_id TEXT, 
	agent_source TEXT, 
	source TEXT NOT NULL, 
	state TEXT NOT NULL, 
	reason TEXT, 
	idempotency_key TEXT NOT NULL, 
	forced INTEGER DEFAULT '0' NOT NULL, 
	failures INTEGER DEFAULT '0' NOT NULL, 
	trying_since BIGINT, 
	created_at BIGINT NOT NULL, 
	delivered_at BIGINT, 
	secret_key TEXT, 
	writeback TEXT, 
	writeback_error TEXT, 
	written_at BIGINT, 
	mirrored_state TEXT, 
	mirrored_count INTEGER
, announcement TEXT, fact BIGINT, by_operator BOOLEAN DEFAULT 0 NOT NULL, key_version INTEGER DEFAULT '0' NOT NULL, unknowns INTEGER DEFAULT '0' NOT NULL, wake_at BIGINT, woken BOOLEAN DEFAULT 0 NOT NULL, fields TEXT, fields_for INTEGER, unread_reply TEXT, key_dismissed BOOLEAN DEFAULT 0 NOT NULL, delivered_before BIGINT);
INSERT INTO "callouts" VALUES(1,'500Qy00000GHEE1IAP',1780300800000000,'00001001','005Qy00000sax24IAA','closed_by','record','cancelled','closed before START_AT, 2026-06-01T08:30:00Z','dd3895294143abc972710c07619e596a',0,0,NULL,1780304400541145,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,1,0,0,NULL,0,NULL,NULL,NULL,0,NULL);
INSERT INTO "callouts" VALUES(2,'500Qy00000sax24IAA',1780303500000000,'00001002','005Qy00000Uufq7IAB','closed_by','record','held','it is from before this database''s first start, and the Case already has a key; resend it if the API does not have it','3eab0bc28f7812f9312aedc7c584773c',0,0,NULL,1780304401391734,NULL,NULL,NULL,NULL,NULL,'held',0,NULL,1,0,0,0,NULL,0,NULL,NULL,NULL,0,NULL);
INSERT INTO "callouts" VALUES(5,'500Qy00000jY7SDIA0',1780304403000000,'00001005','005Qy00000sax24IAA','closed_by','record','failed','HTTP 422: Scripted failure','2bcb0c442f21877b1126c3c635fdd5f2',0,1,1780304404089800,1780304403853371,NULL,NULL,NULL,NULL,NULL,'failed',1,NULL,1,0,0,0,NULL,0,'{"id": "500Qy00000jY7SDIA0", "agentid": "005Qy00000sax24IAA", "mail": "agent.02@example.com", "priority": "Medium"}',26883205,NULL,0,NULL);
INSERT INTO "callouts" VALUES(8,'500Qy00000g5tubIAA',1780563602000000,'00001013','005Qy00000sax24IAA','closed_by','record','delivered',NULL,'08b55c25b3c9200814c5c0563fd0a5cf',0,0,NULL,1780563603264609,1780563603536202,NULL,'written',NULL,1780563603590677,NULL,NULL,NULL,1,0,0,0,NULL,0,'{"id": "500Qy00000g5tubIAA", "agentid": "005Qy00000sax24IAA", "mail": "agent.02@example.com", "priority": "Medium"}',26883205,NULL,0,NULL);
INSERT INTO "callouts" VALUES(9,'500Qy00000IPcieIAD',1780563604000000,'00001014','005Qy00000Uufq7IAB','closed_by','record','delivered',NULL,'18a2d8552b0dbf88b2d190a7d57074d6',0,1,1780563605354990,1780563605087776,1780563605512015,NULL,'written',NULL,1780563605605471,NULL,NULL,NULL,1,0,0,1,NULL,0,'{"id": "500Qy00000IPcieIAD", "agentid": "005Qy00000Uufq7IAB", "mail": "agent.03@example.com", "priority": "Medium"}',338543861,NULL,0,NULL);
INSERT INTO "callouts" VALUES(10,'500Qy00000ujLWhIAM',1780563605000000,'00001015','005Qy000007EOeAIAW','closed_by','record','failed','HTTP 422: Scripted failure','232c14098986f43084cbe5d1e017301f',0,1,1780563606251659,1780563605971114,NULL,NULL,NULL,NULL,NULL,'failed',1,NULL,1,0,0,0,NULL,0,'{"id": "500Qy00000ujLWhIAM", "agentid": "005Qy000007EOeAIAW", "mail": "agent.04@example.com", "priority": "Medium"}',816015817,NULL,0,NULL);
INSERT INTO "callouts" VALUES(11,'500Qy00000O0EktIAF',1780563606000000,'00001019','005Qy000007EOeAIAW','closed_by','record','cancelled','cancelled by operator','232f57464b18b2282d2c510562259720',0,0,NULL,1780563607132691,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,1,0,0,NULL,0,NULL,NULL,NULL,0,NULL);
INSERT INTO "callouts" VALUES(12,'500Qy000000JxYwIAK',1780563607000000,'00001020','005Qy00000GHEE1IAP','closed_by','record','delivered',NULL,'036b9b76d462b27190993fc3d8d0372d',0,0,NULL,1780563607562734,1780570803228213,NULL,'written',NULL,1780570803464937,NULL,NULL,NULL,1,0,0,0,NULL,0,'{"id": "500Qy000000JxYwIAK", "agentid": "005Qy00000GHEE1IAP", "mail": "agent.01@example.com", "priority": "Medium"}',455624614,NULL,0,NULL);
INSERT INTO "callouts" VALUES(13,'500Qy00000rH7z5IAC',1780649703000000,'00001023',NULL,NULL,'record','held','the closer is unknown, and CaseHistory does not name one','300206df7641899fa2ad802a42789b36',0,0,NULL,1780650003717634,NULL,NULL,NULL,NULL,NULL,'held',0,'due',1,0,0,0,NULL,0,NULL,NULL,NULL,0,NULL);
INSERT INTO "callouts" VALUES(14,'500Qy00000Taqn8IAB',1780650004000000,'00001024','005Qy00000lgVwqIAE','closed_by','record','held','its agent''s Email is empty or hidden; fill it in on the user, then resend it','d4b484f9ff54d7a4ee647eddf2d77d4c',0,0,NULL,1780650004275524,NULL,NULL,NULL,NULL,NULL,'held',0,NULL,1,0,0,0,NULL,0,NULL,NULL,NULL,0,NULL);
INSERT INTO "callouts" VALUES(15,'500Qy000005uZbBIAU',1780650004000000,'00001025','005Qy00000ujLWhIAM','closed_by','record','held','the org does not show its agent; give the integration user View All Users, or set CASERELAY_AGENT_USER_TYPES=any, or resend it','9ad9405ffc09b3a9ad9d87ac00be1315',0,0,NULL,1780650004596653,NULL,NULL,NULL,NULL,NULL,'held',0,'due',1,0,0,0,NULL,0,NULL,NULL,NULL,0,NULL);
INSERT INTO "callouts" VALUES(16,'500Qy00000iEIPEIA4',1780650004000000,'00001026','005Qy00000IPcieIAD','closed_by','record','cancelled','left out: not_an_agent','0178b9c4c951b2b2811f27c6e1c9a9d6',0,0,NULL,1780650004992690,NULL,NULL,NULL,NULL,NULL,'cancelled',0,'due',1,0,0,0,NULL,0,NULL,NULL,NULL,0,NULL);
INSERT INTO "callouts" VALUES(17,'500Qy00000KY1DHIA1',1780650006000000,NULL,'005Qy00000GHEE1IAP','closed_by','record','held','the org does not show the Case, so CASE_FILTER cannot judge it; give the integration user View All on Case, or resend it','bc6b3255eeff1cb3f0211f34d2544182',0,0,NULL,1780650006196381,NULL,NULL,NULL,NULL,NULL,'held',0,'due',1,0,0,0,NULL,0,NULL,NULL,NULL,0,NULL);
INSERT INTO "callouts" VALUES(18,'500Qy00000wrk1KIAQ',1780822806000000,NULL,'005Qy00000GHEE1IAP','closed_by','record','held','its closure time is in the future; check this host''s clock, then resend or cancel it','0fcdc7d7c39b906f25825f5acd2f32bb',0,0,NULL,1780650006422138,NULL,NULL,NULL,NULL,NULL,'held',0,'due',1,0,0,0,NULL,0,NULL,NULL,NULL,0,NULL);
INSERT INTO "callouts" VALUES(19,'500Qy00000ZBSpNIAX',1780649406000000,'00001029','005Qy00000sax24IAA','closed_by','record','held','the Case has a receipt for a later closure that this database did not send, so this one was probably sent too; resend it if the API does not have it','f8c50d502dd835cc1a90aedb6af9d8fe',0,0,NULL,1780650006616077,NULL,NULL,NULL,NULL,NULL,'held',0,'due',1,0,0,0,NULL,0,NULL,NULL,NULL,0,NULL);
INSERT INTO "callouts" VALUES(20,'500Qy00000BVBdQIAX',1780650006000000,'00001030','005Qy00000Uufq7IAB','closed_by','record','held','the org does not show the Case, so its fields cannot be read; give the integration user View All on Case, or resend it with them empty','7e31aebc1b525aa5319703bfa3b60770',0,0,NULL,1780650006873186,NULL,NULL,NULL,NULL,NULL,'held',0,NULL,1,0,0,0,NULL,0,NULL,NULL,NULL,0,NULL);
INSERT INTO "callouts" VALUES(21,'500Qy00000nouRTIAY',1780650007000000,'00001031','005Qy000007EOeAIAW','closed_by','record','pending',NULL,'92d319815bdfd825289fb931bec9edff',1,0,1780650018819124,1780650007285527,NULL,NULL,'written',NULL,1780650007584764,NULL,NULL,NULL,1,1,1,0,NULL,0,'{"id": "500Qy00000nouRTIAY", "agentid": "005Qy000007EOeAIAW", "mail": "agent.04@example.com", "priority": "Medium"}',NULL,NULL,0,1780650007453719);
INSERT INTO "callouts" VALUES(22,'500Qy00000Q8dFWIAZ',1780650007000000,'00001032','005Qy00000GHEE1IAP','closed_by','change_event','delivered',NULL,'a11548c97870f35669e9652fdd90f409',0,0,NULL,1780650007779541,1780650007927611,NULL,'written',NULL,1780650008026401,NULL,NULL,NULL,2,0,0,0,NULL,0,'{"id": "500Qy00000Q8dFWIAZ", "agentid": "005Qy00000GHEE1IAP", "mail": "agent.01@example.com", "priority": "Medium"}',455624614,NULL,0,NULL);
INSERT INTO "callouts" VALUES(23,'500Qy000002SM3ZIAW',1780650008000000,'00001033','005Qy00000sax24IAA','closed_by','record','delivered',NULL,'185dd905a3cd92a5b5c943e3e44bf1ff',0,0,NULL,1780650008305330,1780650008640189,'cf7141798921:gAAAAABrNrSsUePuqPck0p4HbysTYOADPcfExkW7T7S-lGVzh_IRPFxdmdj0SYfk7gEuo28G3etmQhlPBiEIgCfS9ygpZdef2Qbxkr72LXnlgmM2x9i9tm7NrZU6hQ5j9uUtvDhF8OS3','failed','FIELD_CUSTOM_VALIDATION_EXCEPTION: A closed Case cannot be edited',NULL,NULL,NULL,NULL,1,0,0,0,NULL,0,'{"id": "500Qy000002SM3ZIAW", "agentid": "005Qy00000sax24IAA", "mail": "agent.02@example.com", "priority": "Medium"}',26883205,NULL,0,NULL);
INSERT INTO "callouts" VALUES(24,'500Qy00000em4rcIAA',1780650008000000,'00001034','005Qy00000Uufq7IAB','closed_by','record','delivered',NULL,'c71b95983784336de6ea26ff2df9fe26',0,0,NULL,1780650009052678,1780650009139215,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0,0,0,NULL,0,'{"id": "500Qy00000em4rcIAA", "agentid": "005Qy00000Uufq7IAB", "mail": "agent.03@example.com", "priority": "Medium"}',338543861,'cf7141798921:gAAAAABrNrSsjptrd8wtEtXppL4HEllsutkvojanJh9j4HvqvFkg5XMDWjLZAJKT_ZuQxBg30QuccCVkkmYMpjih-GbO-IhE4BXIJPqkg8EHLj3KeyDK8bjHDYS7MYMSBzpGYFB6lMkFgSlBTJCPuYFKK3tYYSpNQ66MKl18WKWKWSUz6rh_eXo=',0,NULL);
INSERT INTO "callouts" VALUES(25,'500Qy00000H5nffIAB',1779444000000000,'00001035','005Qy000007EOeAIAW','closed_by','backfill','delivered',NULL,'2a0c0654c44a8999210f8117d6382d27',0,0,NULL,1780650010621160,1780650011063201,NULL,'written',NULL,1780650011410070,NULL,NULL,NULL,1,0,0,0,NULL,0,'{"id": "500Qy00000H5nffIAB", "agentid": "005Qy000007EOeAIAW", "mail": "agent.04@example.com", "priority": "Medium"}',816015817,NULL,0,NULL);
INSERT INTO "callouts" VALUES(26,'500Qy00000tPWTiIAO',1779447600000000,'00001036','005Qy00000GHEE1IAP','closed_by','backfill','delivered',NULL,'b55659eec4d79f9de6c7e99fadc37ad1',0,0,NULL,1780650010621160,1780650011063201,NULL,'written',NULL,1780650011410070,NULL,NULL,NULL,1,0,0,0,NULL,0,'{"id": "500Qy00000tPWTiIAO", "agentid": "005Qy00000GHEE1IAP", "mail": "agent.01@example.com", "priority": "Medium"}',455624614,NULL,0,NULL);
INSERT INTO "callouts" VALUES(27,'500Qy00000kMgtrIAC',1780650011000000,'00001039','005Qy000007EOeAIAW','closed_by','record','delivered',NULL,'f4f95cf68eb35a082de728cb813ccfc5',0,0,NULL,1780650012246984,1780650012753241,'cf7141798921:gAAAAABrNrSwwulihLTuuwSt3vvGd6USWlmP2cwtHAyQBlL4-maQzDQjrq2HafDN9gvUreBdI3lU9n0GuY_sLS5Gn58WRgWZCrYVruE3xBUECtLm9vmQqSpe6z_fpef_viQqQlNfzyRZ','pending',NULL,NULL,NULL,NULL,NULL,1,0,0,0,NULL,0,'{"id": "500Qy00000kMgtrIAC", "agentid": "005Qy000007EOeAIAW", "mail": "agent.04@example.com", "priority": "Medium"}',816015817,NULL,0,NULL);
INSERT INTO "callouts" VALUES(28,'500Qy00000MgPhuIAF',1780650012000000,'00001040','005Qy00000GHEE1IAP','closed_by','record','retrying','HTTP 500: Could not process the Case','2702fd8d61f293dfca44a967dd0fdc16',0,2,1780650013652250,1780650013476657,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0,0,0,1780650013857889,0,'{"id": "500Qy00000MgPhuIAF", "agentid": "005Qy00000GHEE1IAP", "mail": "agent.01@example.com", "priority": "Medium"}',455624614,NULL,0,NULL);
INSERT INTO "callouts" VALUES(29,'500Qy00000z08VxIAI',1780650013000000,'00001041','005Qy00000sax24IAA','closed_by','record','retrying','HTTP 504: Scripted failure','8229d8ba10fa7fa204f8d9b1a57472ae',0,2,1780650014365741,1780650014172131,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0,0,2,1780650014536134,0,'{"id": "500Qy00000z08VxIAI", "agentid": "005Qy00000sax24IAA", "mail": "agent.02@example.com", "priority": "Medium"}',26883205,NULL,0,NULL);
INSERT INTO "callouts" VALUES(30,'500Qy00000bJrK0IAK',1780650014000000,'00001042','005Qy00000Uufq7IAB','closed_by','record','retrying','HTTP 503: Scripted failure','883c5b87344deb1d82b37688a09b6a4f',0,1,1780650015148294,1780650014934767,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0,0,0,1780651815171052,0,'{"id": "500Qy00000bJrK0IAK", "agentid": "005Qy00000Uufq7IAB", "mail": "agent.03@example.com", "priority": "Medium"}',338543861,NULL,0,NULL);
INSERT INTO "callouts" VALUES(31,'500Qy00000Dda83IAB',1780650015000000,'00001043','005Qy000007EOeAIAW','closed_by','record','pending',NULL,'43c7cf567504dae0ceb8566fdd01a3f9',0,0,NULL,1780650015520001,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0,0,0,NULL,0,'{"id": "500Qy00000Dda83IAB", "agentid": "005Qy000007EOeAIAW", "mail": "agent.04@example.com", "priority": "Medium"}',816015817,NULL,0,NULL);
INSERT INTO "callouts" VALUES(32,'500Qy00000pxIw6IAE',1780650017000000,'00001044','005Qy00000GHEE1IAP','closed_by','record','pending',NULL,'5f050fc24c33e833eaeebd8279012a11',0,0,NULL,1780650017690382,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0,0,0,NULL,0,NULL,NULL,NULL,0,NULL);
INSERT INTO "callouts" VALUES(33,'500Qy00000SH1k9IAD',1780650017000000,'00001045','005Qy00000sax24IAA','closed_by','record','pending',NULL,'f7fe01d682dd170e0a3f5e18be2815c8',0,0,NULL,1780650018089076,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'due',1,0,0,0,NULL,0,NULL,NULL,NULL,0,NULL);
CREATE TABLE chains (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	state TEXT NOT NULL, 
	lane INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	shared JSON NOT NULL, 
	created_at BIGINT NOT NULL, 
	finished_at BIGINT
, schedule TEXT);
INSERT INTO "chains" VALUES(1,'running',5,1,'{"sum": 1190}',1780650009309569,NULL,NULL);
INSERT INTO "chains" VALUES(2,'running',5,1,'{"sum": 1045}',1780650009652711,NULL,NULL);
INSERT INTO "chains" VALUES(3,'running',5,1,'{"sum": 1000}',1780650009770718,NULL,NULL);
INSERT INTO "chains" VALUES(4,'failed',5,1,'{"sum": 1000}',1780650009969230,1780650010204879,NULL);
INSERT INTO "chains" VALUES(5,'running',1,0,'{}',1780650010368168,NULL,NULL);
CREATE TABLE "checkpoints" (
	name TEXT NOT NULL, 
	value JSON NOT NULL, 
	set_at BIGINT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "checkpoints" VALUES('org','"00DQy000000012WMAQ"',1780304400163283);
INSERT INTO "checkpoints" VALUES('origin','[]',1780304400167287);
INSERT INTO "checkpoints" VALUES('reconciled','"2026-06-05T09:00:14Z"',1780650015016107);
INSERT INTO "checkpoints" VALUES('statuses','{"new": false, "working": false, "escalated": false, "closed": true, "resolved": true, "closed_no_response": true, "merged": true, "closed - no response": true}',1780650016130102);
INSERT INTO "checkpoints" VALUES('obeyed','[]',1780650017244315);
INSERT INTO "checkpoints" VALUES('users_read','{"types": ["Standard"], "until": "2026-06-05T09:00:17Z"}',1780650017280586);
INSERT INTO "checkpoints" VALUES('clock',0,1780650018197320);
INSERT INTO "checkpoints" VALUES('allowance','[384, 5000000]',1780650018197320);
INSERT INTO "checkpoints" VALUES('history_read','"2026-06-05T09:00:14Z"',1780650018233748);
INSERT INTO "checkpoints" VALUES('audit_logged',26,1780650018894184);
INSERT INTO "checkpoints" VALUES('time','{"at": "2026-06-05T09:00:21.668903Z", "doubted_for": "PT0S", "set_back": null}',1780650021668903);
CREATE TABLE "counters" (
	minute BIGINT NOT NULL, 
	name TEXT NOT NULL, 
	value BIGINT NOT NULL, 
	PRIMARY KEY (minute, name)
)
 WITHOUT ROWID

;
INSERT INTO "counters" VALUES(0,'delivered',3);
INSERT INTO "counters" VALUES(0,'duration_ms',24);
INSERT INTO "counters" VALUES(0,'rejected',1);
INSERT INTO "counters" VALUES(0,'success',3);
INSERT INTO "counters" VALUES(0,'unknown',1);
INSERT INTO "counters" VALUES(0,'within_50',5);
INSERT INTO "counters" VALUES(1780563600000000,'delivered',2);
INSERT INTO "counters" VALUES(1780563600000000,'duration_ms',18);
INSERT INTO "counters" VALUES(1780563600000000,'rejected',1);
INSERT INTO "counters" VALUES(1780563600000000,'success',2);
INSERT INTO "counters" VALUES(1780563600000000,'undelivered',1);
INSERT INTO "counters" VALUES(1780563600000000,'unknown',1);
INSERT INTO "counters" VALUES(1780563600000000,'within_50',4);
INSERT INTO "counters" VALUES(1780570800000000,'delivered',1);
INSERT INTO "counters" VALUES(1780570800000000,'duration_ms',6);
INSERT INTO "counters" VALUES(1780570800000000,'success',1);
INSERT INTO "counters" VALUES(1780570800000000,'within_50',1);
INSERT INTO "counters" VALUES(1780650000000000,'delivered',7);
INSERT INTO "counters" VALUES(1780650000000000,'duration_ms',120);
INSERT INTO "counters" VALUES(1780650000000000,'error',3);
INSERT INTO "counters" VALUES(1780650000000000,'not_an_agent:CspLitePortal',1);
INSERT INTO "counters" VALUES(1780650000000000,'success',7);
INSERT INTO "counters" VALUES(1780650000000000,'undelivered',3);
INSERT INTO "counters" VALUES(1780650000000000,'unknown',2);
INSERT INTO "counters" VALUES(1780650000000000,'within_50',12);
CREATE TABLE day_totals (
	day TEXT NOT NULL, 
	agent_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	value INTEGER NOT NULL, 
	PRIMARY KEY (day, agent_id, name)
)
 WITHOUT ROWID

;
INSERT INTO "day_totals" VALUES('2026-05','*','delivered',2);
INSERT INTO "day_totals" VALUES('2026-05','*','ignored',2);
INSERT INTO "day_totals" VALUES('2026-05','*','ignored:too_old',2);
INSERT INTO "day_totals" VALUES('2026-05','005Qy000007EOeAIAW','delivered',1);
INSERT INTO "day_totals" VALUES('2026-05','005Qy00000GHEE1IAP','delivered',1);
INSERT INTO "day_totals" VALUES('2026-05','005Qy00000Uufq7IAB','ignored',1);
INSERT INTO "day_totals" VALUES('2026-05','005Qy00000Uufq7IAB','ignored:too_old',1);
INSERT INTO "day_totals" VALUES('2026-05','005Qy00000sax24IAA','ignored',1);
INSERT INTO "day_totals" VALUES('2026-05','005Qy00000sax24IAA','ignored:too_old',1);
INSERT INTO "day_totals" VALUES('2026-05-22','*','delivered',2);
INSERT INTO "day_totals" VALUES('2026-05-22','*','ignored',2);
INSERT INTO "day_totals" VALUES('2026-05-22','*','ignored:too_old',2);
INSERT INTO "day_totals" VALUES('2026-05-22','005Qy000007EOeAIAW','delivered',1);
INSERT INTO "day_totals" VALUES('2026-05-22','005Qy00000GHEE1IAP','delivered',1);
INSERT INTO "day_totals" VALUES('2026-05-22','005Qy00000Uufq7IAB','ignored',1);
INSERT INTO "day_totals" VALUES('2026-05-22','005Qy00000Uufq7IAB','ignored:too_old',1);
INSERT INTO "day_totals" VALUES('2026-05-22','005Qy00000sax24IAA','ignored',1);
INSERT INTO "day_totals" VALUES('2026-05-22','005Qy00000sax24IAA','ignored:too_old',1);
INSERT INTO "day_totals" VALUES('2026-06','','held',1);
INSERT INTO "day_totals" VALUES('2026-06','','ignored',1);
INSERT INTO "day_totals" VALUES('2026-06','','ignored:not_an_agent',1);
INSERT INTO "day_totals" VALUES('2026-06','*','cancelled',3);
INSERT INTO "day_totals" VALUES('2026-06','*','delivered',9);
INSERT INTO "day_totals" VALUES('2026-06','*','failed',2);
INSERT INTO "day_totals" VALUES('2026-06','*','held',7);
INSERT INTO "day_totals" VALUES('2026-06','*','ignored',9);
INSERT INTO "day_totals" VALUES('2026-06','*','ignored:filtered',2);
INSERT INTO "day_totals" VALUES('2026-06','*','ignored:ignored_agent',4);
INSERT INTO "day_totals" VALUES('2026-06','*','ignored:ignored_status',2);
INSERT INTO "day_totals" VALUES('2026-06','*','ignored:not_an_agent',1);
INSERT INTO "day_totals" VALUES('2026-06','*','late',2);
INSERT INTO "day_totals" VALUES('2026-06','*','missing',2);
INSERT INTO "day_totals" VALUES('2026-06','*','possibly_doubled',3);
INSERT INTO "day_totals" VALUES('2026-06','*','waiting',4);
INSERT INTO "day_totals" VALUES('2026-06','005Qy000003mB6YIAU','ignored',4);
INSERT INTO "day_totals" VALUES('2026-06','005Qy000003mB6YIAU','ignored:ignored_agent',4);
INSERT INTO "day_totals" VALUES('2026-06','005Qy000007EOeAIAW','cancelled',1);
INSERT INTO "day_totals" VALUES('2026-06','005Qy000007EOeAIAW','delivered',3);
INSERT INTO "day_totals" VALUES('2026-06','005Qy000007EOeAIAW','failed',1);
INSERT INTO "day_totals" VALUES('2026-06','005Qy000007EOeAIAW','waiting',1);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000GHEE1IAP','delivered',2);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000GHEE1IAP','held',1);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000GHEE1IAP','ignored',2);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000GHEE1IAP','ignored:filtered',1);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000GHEE1IAP','ignored:ignored_status',1);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000GHEE1IAP','late',1);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000GHEE1IAP','missing',1);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000GHEE1IAP','possibly_doubled',1);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000GHEE1IAP','waiting',1);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000IPcieIAD','held',0);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000Uufq7IAB','delivered',2);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000Uufq7IAB','held',2);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000Uufq7IAB','ignored',2);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000Uufq7IAB','ignored:filtered',1);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000Uufq7IAB','ignored:ignored_status',1);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000Uufq7IAB','late',1);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000Uufq7IAB','missing',1);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000Uufq7IAB','possibly_doubled',1);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000Uufq7IAB','waiting',1);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000lgVwqIAE','held',1);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000sax24IAA','cancelled',2);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000sax24IAA','delivered',2);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000sax24IAA','failed',1);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000sax24IAA','held',1);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000sax24IAA','possibly_doubled',1);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000sax24IAA','waiting',1);
INSERT INTO "day_totals" VALUES('2026-06','005Qy00000ujLWhIAM','held',1);
INSERT INTO "day_totals" VALUES('2026-06-01','*','cancelled',2);
INSERT INTO "day_totals" VALUES('2026-06-01','*','delivered',2);
INSERT INTO "day_totals" VALUES('2026-06-01','*','failed',1);
INSERT INTO "day_totals" VALUES('2026-06-01','*','held',1);
INSERT INTO "day_totals" VALUES('2026-06-01','*','ignored',4);
INSERT INTO "day_totals" VALUES('2026-06-01','*','ignored:filtered',1);
INSERT INTO "day_totals" VALUES('2026-06-01','*','ignored:ignored_agent',2);
INSERT INTO "day_totals" VALUES('2026-06-01','*','ignored:ignored_status',1);
INSERT INTO "day_totals" VALUES('2026-06-01','*','late',1);
INSERT INTO "day_totals" VALUES('2026-06-01','*','missing',1);
INSERT INTO "day_totals" VALUES('2026-06-01','*','possibly_doubled',1);
INSERT INTO "day_totals" VALUES('2026-06-01','*','waiting',0);
INSERT INTO "day_totals" VALUES('2026-06-01','005Qy000003mB6YIAU','ignored',2);
INSERT INTO "day_totals" VALUES('2026-06-01','005Qy000003mB6YIAU','ignored:ignored_agent',2);
INSERT INTO "day_totals" VALUES('2026-06-01','005Qy000007EOeAIAW','delivered',1);
INSERT INTO "day_totals" VALUES('2026-06-01','005Qy00000GHEE1IAP','delivered',1);
INSERT INTO "day_totals" VALUES('2026-06-01','005Qy00000GHEE1IAP','ignored',1);
INSERT INTO "day_totals" VALUES('2026-06-01','005Qy00000GHEE1IAP','ignored:filtered',1);
INSERT INTO "day_totals" VALUES('2026-06-01','005Qy00000GHEE1IAP','missing',1);
INSERT INTO "day_totals" VALUES('2026-06-01','005Qy00000GHEE1IAP','possibly_doubled',1);
INSERT INTO "day_totals" VALUES('2026-06-01','005Qy00000Uufq7IAB','held',1);
INSERT INTO "day_totals" VALUES('2026-06-01','005Qy00000Uufq7IAB','ignored',1);
INSERT INTO "day_totals" VALUES('2026-06-01','005Qy00000Uufq7IAB','ignored:ignored_status',1);
INSERT INTO "day_totals" VALUES('2026-06-01','005Qy00000Uufq7IAB','late',1);
INSERT INTO "day_totals" VALUES('2026-06-01','005Qy00000Uufq7IAB','waiting',0);
INSERT INTO "day_totals" VALUES('2026-06-01','005Qy00000sax24IAA','cancelled',2);
INSERT INTO "day_totals" VALUES('2026-06-01','005Qy00000sax24IAA','failed',1);
INSERT INTO "day_totals" VALUES('2026-06-01','005Qy00000sax24IAA','waiting',0);
INSERT INTO "day_totals" VALUES('2026-06-04','*','cancelled',1);
INSERT INTO "day_totals" VALUES('2026-06-04','*','delivered',2);
INSERT INTO "day_totals" VALUES('2026-06-04','*','failed',1);
INSERT INTO "day_totals" VALUES('2026-06-04','*','ignored',4);
INSERT INTO "day_totals" VALUES('2026-06-04','*','ignored:filtered',1);
INSERT INTO "day_totals" VALUES('2026-06-04','*','ignored:ignored_agent',2);
INSERT INTO "day_totals" VALUES('2026-06-04','*','ignored:ignored_status',1);
INSERT INTO "day_totals" VALUES('2026-06-04','*','late',1);
INSERT INTO "day_totals" VALUES('2026-06-04','*','missing',1);
INSERT INTO "day_totals" VALUES('2026-06-04','*','possibly_doubled',1);
INSERT INTO "day_totals" VALUES('2026-06-04','*','waiting',0);
INSERT INTO "day_totals" VALUES('2026-06-04','005Qy000003mB6YIAU','ignored',2);
INSERT INTO "day_totals" VALUES('2026-06-04','005Qy000003mB6YIAU','ignored:ignored_agent',2);
INSERT INTO "day_totals" VALUES('2026-06-04','005Qy000007EOeAIAW','cancelled',1);
INSERT INTO "day_totals" VALUES('2026-06-04','005Qy000007EOeAIAW','failed',1);
INSERT INTO "day_totals" VALUES('2026-06-04','005Qy00000GHEE1IAP','ignored',1);
INSERT INTO "day_totals" VALUES('2026-06-04','005Qy00000GHEE1IAP','ignored:ignored_status',1);
INSERT INTO "day_totals" VALUES('2026-06-04','005Qy00000GHEE1IAP','late',1);
INSERT INTO "day_totals" VALUES('2026-06-04','005Qy00000GHEE1IAP','waiting',0);
INSERT INTO "day_totals" VALUES('2026-06-04','005Qy00000Uufq7IAB','delivered',1);
INSERT INTO "day_totals" VALUES('2026-06-04','005Qy00000Uufq7IAB','ignored',1);
INSERT INTO "day_totals" VALUES('2026-06-04','005Qy00000Uufq7IAB','ignored:filtered',1);
INSERT INTO "day_totals" VALUES('2026-06-04','005Qy00000Uufq7IAB','missing',1);
INSERT INTO "day_totals" VALUES('2026-06-04','005Qy00000Uufq7IAB','possibly_doubled',1);
INSERT INTO "day_totals" VALUES('2026-06-04','005Qy00000Uufq7IAB','waiting',0);
INSERT INTO "day_totals" VALUES('2026-06-04','005Qy00000sax24IAA','delivered',1);
INSERT INTO "day_totals" VALUES('2026-06-05','','held',1);
INSERT INTO "day_totals" VALUES('2026-06-05','','ignored',1);
INSERT INTO "day_totals" VALUES('2026-06-05','','ignored:not_an_agent',1);
INSERT INTO "day_totals" VALUES('2026-06-05','*','delivered',5);
INSERT INTO "day_totals" VALUES('2026-06-05','*','held',6);
INSERT INTO "day_totals" VALUES('2026-06-05','*','ignored',1);
INSERT INTO "day_totals" VALUES('2026-06-05','*','ignored:not_an_agent',1);
INSERT INTO "day_totals" VALUES('2026-06-05','*','possibly_doubled',1);
INSERT INTO "day_totals" VALUES('2026-06-05','*','waiting',4);
INSERT INTO "day_totals" VALUES('2026-06-05','005Qy000007EOeAIAW','delivered',2);
INSERT INTO "day_totals" VALUES('2026-06-05','005Qy000007EOeAIAW','waiting',1);
INSERT INTO "day_totals" VALUES('2026-06-05','005Qy00000GHEE1IAP','delivered',1);
INSERT INTO "day_totals" VALUES('2026-06-05','005Qy00000GHEE1IAP','held',1);
INSERT INTO "day_totals" VALUES('2026-06-05','005Qy00000GHEE1IAP','waiting',1);
INSERT INTO "day_totals" VALUES('2026-06-05','005Qy00000IPcieIAD','held',0);
INSERT INTO "day_totals" VALUES('2026-06-05','005Qy00000Uufq7IAB','delivered',1);
INSERT INTO "day_totals" VALUES('2026-06-05','005Qy00000Uufq7IAB','held',1);
INSERT INTO "day_totals" VALUES('2026-06-05','005Qy00000Uufq7IAB','waiting',1);
INSERT INTO "day_totals" VALUES('2026-06-05','005Qy00000lgVwqIAE','held',1);
INSERT INTO "day_totals" VALUES('2026-06-05','005Qy00000sax24IAA','delivered',1);
INSERT INTO "day_totals" VALUES('2026-06-05','005Qy00000sax24IAA','held',1);
INSERT INTO "day_totals" VALUES('2026-06-05','005Qy00000sax24IAA','possibly_doubled',1);
INSERT INTO "day_totals" VALUES('2026-06-05','005Qy00000sax24IAA','waiting',1);
INSERT INTO "day_totals" VALUES('2026-06-05','005Qy00000ujLWhIAM','held',1);
CREATE TABLE events (
	id INTEGER NOT NULL, 
	received_at BIGINT NOT NULL, 
	source TEXT NOT NULL, 
	case_id TEXT, 
	case_number TEXT, 
	status TEXT, 
	changed_at BIGINT, 
	closed_at BIGINT, 
	agent_id TEXT, 
	verdict TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "events" VALUES(19,1780563602563108,'record','500Qy00000GHEE1IAP','00001001','Working',1780563602000000,1780300800000000,'005Qy00000sax24IAA','duplicate','already_recorded');
INSERT INTO "events" VALUES(20,1780563602604612,'record','500Qy00000g5tubIAA','00001013','Closed',1780563602000000,1780563602000000,'005Qy00000sax24IAA','lookup','filter_unjudged');
INSERT INTO "events" VALUES(21,1780563603264609,'lookup','500Qy00000g5tubIAA','00001013','Closed',1780563602000000,1780563602000000,'005Qy00000sax24IAA','closure','new_closure');
INSERT INTO "events" VALUES(22,1780563604444009,'record','500Qy00000IPcieIAD','00001014','Closed',1780563604000000,1780563604000000,'005Qy00000Uufq7IAB','lookup','filter_unjudged');
INSERT INTO "events" VALUES(23,1780563605087776,'lookup','500Qy00000IPcieIAD','00001014','Closed',1780563604000000,1780563604000000,'005Qy00000Uufq7IAB','closure','new_closure');
INSERT INTO "events" VALUES(24,1780563605737613,'record','500Qy00000ujLWhIAM','00001015','Closed',1780563605000000,1780563605000000,'005Qy000007EOeAIAW','lookup','filter_unjudged');
INSERT INTO "events" VALUES(25,1780563605971114,'lookup','500Qy00000ujLWhIAM','00001015','Closed',1780563605000000,1780563605000000,'005Qy000007EOeAIAW','closure','new_closure');
INSERT INTO "events" VALUES(26,1780563606334169,'record','500Qy00000X34KkIAJ','00001016','Merged',1780563606000000,1780563606000000,'005Qy00000GHEE1IAP','ignored','ignored_status');
INSERT INTO "events" VALUES(27,1780563606415045,'record','500Qy000009Mn8nIAC','00001017','Closed',1780563606000000,1780563606000000,'005Qy000003mB6YIAU','ignored','ignored_agent');
INSERT INTO "events" VALUES(28,1780563606493835,'record','500Qy00000lgVwqIAE','00001018','Closed',1780563606000000,1780563606000000,'005Qy00000Uufq7IAB','lookup','filter_unjudged');
INSERT INTO "events" VALUES(29,1780563606675459,'record','500Qy00000O0EktIAF','00001019','Closed',1780563606000000,1780563606000000,'005Qy000007EOeAIAW','lookup','filter_unjudged');
INSERT INTO "events" VALUES(30,1780563606736710,'lookup','500Qy00000lgVwqIAE','00001018','Closed',1780563606000000,1780563606000000,'005Qy00000Uufq7IAB','ignored','filtered');
INSERT INTO "events" VALUES(31,1780563607132691,'lookup','500Qy00000O0EktIAF','00001019','Closed',1780563606000000,1780563606000000,'005Qy000007EOeAIAW','closure','new_closure');
INSERT INTO "events" VALUES(32,1780563607394358,'record','500Qy000000JxYwIAK','00001020','Closed',1780563607000000,1780563607000000,'005Qy00000GHEE1IAP','lookup','filter_unjudged');
INSERT INTO "events" VALUES(33,1780563607562734,'lookup','500Qy000000JxYwIAK','00001020','Closed',1780563607000000,1780563607000000,'005Qy00000GHEE1IAP','closure','new_closure');
INSERT INTO "events" VALUES(34,1780650003610065,'record','500Qy00000rH7z5IAC','00001023','Closed',1780650003000000,1780649703000000,NULL,'lookup','case_unread');
INSERT INTO "events" VALUES(35,1780650003717634,'lookup','500Qy00000rH7z5IAC','00001023','Closed',1780650003000000,1780649703000000,NULL,'held','no_agent');
INSERT INTO "events" VALUES(36,1780650004125158,'record','500Qy00000Taqn8IAB','00001024','Closed',1780650004000000,1780650004000000,'005Qy00000lgVwqIAE','lookup','filter_unjudged');
INSERT INTO "events" VALUES(37,1780650004275524,'lookup','500Qy00000Taqn8IAB','00001024','Closed',1780650004000000,1780650004000000,'005Qy00000lgVwqIAE','closure','new_closure');
INSERT INTO "events" VALUES(38,1780650004467621,'record','500Qy000005uZbBIAU','00001025','Closed',1780650004000000,1780650004000000,'005Qy00000ujLWhIAM','lookup','filter_unjudged');
INSERT INTO "events" VALUES(39,1780650004596653,'lookup','500Qy000005uZbBIAU','00001025','Closed',1780650004000000,1780650004000000,'005Qy00000ujLWhIAM','held','in_doubt');
INSERT INTO "events" VALUES(40,1780650004661494,'record','500Qy00000iEIPEIA4','00001026','Closed',1780650004000000,1780650004000000,'005Qy00000IPcieIAD','lookup','filter_unjudged');
INSERT INTO "events" VALUES(41,1780650004762524,'reconcile','500Qy00000Taqn8IAB','00001024','Closed',1780650004000000,1780650004000000,'005Qy00000lgVwqIAE','closure','closer_named');
INSERT INTO "events" VALUES(42,1780650004992690,'lookup','500Qy00000iEIPEIA4','00001026','Closed',1780650004000000,1780650004000000,'005Qy00000IPcieIAD','held','in_doubt');
INSERT INTO "events" VALUES(43,1780650005895858,'reconcile','500Qy00000Taqn8IAB','00001024','Closed',1780650004000000,1780650004000000,'005Qy00000lgVwqIAE','closure','closer_named');
INSERT INTO "events" VALUES(44,1780650005938853,'lookup','500Qy00000iEIPEIA4','00001026','Closed',1780650004000000,1780650004000000,'005Qy00000IPcieIAD','ignored','not_an_agent');
INSERT INTO "events" VALUES(45,1780650006054787,'record','500Qy00000KY1DHIA1','00001027','Closed',1780650006000000,1780650006000000,'005Qy00000GHEE1IAP','lookup','filter_unjudged');
INSERT INTO "events" VALUES(46,1780650006196381,'lookup','500Qy00000KY1DHIA1',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(47,1780650006196381,'lookup','500Qy00000KY1DHIA1',NULL,NULL,1780650006000000,1780650006000000,'005Qy00000GHEE1IAP','held','in_doubt');
INSERT INTO "events" VALUES(48,1780650006309637,'record','500Qy00000wrk1KIAQ','00001028','Closed',1780822806000000,1780822806000000,'005Qy00000GHEE1IAP','lookup','case_unread');
INSERT INTO "events" VALUES(49,1780650006422138,'lookup','500Qy00000wrk1KIAQ',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(50,1780650006422138,'lookup','500Qy00000wrk1KIAQ',NULL,NULL,1780822806000000,1780822806000000,'005Qy00000GHEE1IAP','held','in_doubt');
INSERT INTO "events" VALUES(51,1780650006507682,'record','500Qy00000ZBSpNIAX','00001029','Closed',1780649406000000,1780649406000000,'005Qy00000sax24IAA','lookup','filter_unjudged');
INSERT INTO "events" VALUES(52,1780650006616077,'lookup','500Qy00000ZBSpNIAX','00001029','Closed',1780649406000000,1780649406000000,'005Qy00000sax24IAA','held','in_doubt');
INSERT INTO "events" VALUES(53,1780650006779747,'record','500Qy00000BVBdQIAX','00001030','Closed',1780650006000000,1780650006000000,'005Qy00000Uufq7IAB','lookup','filter_unjudged');
INSERT INTO "events" VALUES(54,1780650006873186,'lookup','500Qy00000BVBdQIAX','00001030','Closed',1780650006000000,1780650006000000,'005Qy00000Uufq7IAB','closure','new_closure');
INSERT INTO "events" VALUES(55,1780650006873186,'lookup','500Qy00000KY1DHIA1',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(56,1780650006873186,'lookup','500Qy00000wrk1KIAQ',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(57,1780650007004710,'reconcile','500Qy00000Taqn8IAB','00001024','Closed',1780650004000000,1780650004000000,'005Qy00000lgVwqIAE','closure','closer_named');
INSERT INTO "events" VALUES(58,1780650007187150,'record','500Qy00000nouRTIAY','00001031','Closed',1780650007000000,1780650007000000,'005Qy000007EOeAIAW','lookup','filter_unjudged');
INSERT INTO "events" VALUES(59,1780650007285527,'lookup','500Qy00000nouRTIAY','00001031','Closed',1780650007000000,1780650007000000,'005Qy000007EOeAIAW','closure','new_closure');
INSERT INTO "events" VALUES(60,1780650007659598,'change_event','500Qy00000Q8dFWIAZ',NULL,'Closed',1780650007000000,1780650007000000,'005Qy00000GHEE1IAP','lookup','filter_unjudged');
INSERT INTO "events" VALUES(61,1780650007779541,'lookup','500Qy00000Q8dFWIAZ','00001032','Closed',1780650007000000,1780650007000000,'005Qy00000GHEE1IAP','closure','new_closure');
INSERT INTO "events" VALUES(62,1780650007990187,'lookup','500Qy00000KY1DHIA1',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(63,1780650007990187,'lookup','500Qy00000wrk1KIAQ',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(64,1780650008097557,'record','500Qy000002SM3ZIAW','00001033','Closed',1780650008000000,1780650008000000,'005Qy00000sax24IAA','lookup','filter_unjudged');
INSERT INTO "events" VALUES(65,1780650008158576,'reconcile','500Qy00000Taqn8IAB','00001024','Closed',1780650004000000,1780650004000000,'005Qy00000lgVwqIAE','closure','closer_named');
INSERT INTO "events" VALUES(66,1780650008305330,'lookup','500Qy000002SM3ZIAW','00001033','Closed',1780650008000000,1780650008000000,'005Qy00000sax24IAA','closure','new_closure');
INSERT INTO "events" VALUES(67,1780650008841197,'record','500Qy00000em4rcIAA','00001034','Closed',1780650008000000,1780650008000000,'005Qy00000Uufq7IAB','lookup','filter_unjudged');
INSERT INTO "events" VALUES(68,1780650009052678,'lookup','500Qy00000em4rcIAA','00001034','Closed',1780650008000000,1780650008000000,'005Qy00000Uufq7IAB','closure','new_closure');
INSERT INTO "events" VALUES(69,1780650009052678,'lookup','500Qy00000wrk1KIAQ',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(70,1780650009052678,'lookup','500Qy00000KY1DHIA1',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(71,1780650009261666,'reconcile','500Qy00000Taqn8IAB','00001024','Closed',1780650004000000,1780650004000000,'005Qy00000lgVwqIAE','closure','closer_named');
INSERT INTO "events" VALUES(72,1780650010556668,'lookup','500Qy00000KY1DHIA1',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(73,1780650010556668,'lookup','500Qy00000wrk1KIAQ',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(74,1780650010621160,'backfill','500Qy00000H5nffIAB','00001035','Closed',1779444000000000,1779444000000000,'005Qy000007EOeAIAW','closure','new_closure');
INSERT INTO "events" VALUES(75,1780650010621160,'backfill','500Qy00000tPWTiIAO','00001036','Closed',1779447600000000,1779447600000000,'005Qy00000GHEE1IAP','closure','new_closure');
INSERT INTO "events" VALUES(76,1780650010661031,'reconcile','500Qy00000Taqn8IAB','00001024','Closed',1780650004000000,1780650004000000,'005Qy00000lgVwqIAE','closure','closer_named');
INSERT INTO "events" VALUES(77,1780650011707947,'record','500Qy00000kMgtrIAC','00001039','Closed',1780650011000000,1780650011000000,'005Qy000007EOeAIAW','lookup','filter_unjudged');
INSERT INTO "events" VALUES(78,1780650011867017,'lookup','500Qy00000KY1DHIA1',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(79,1780650011867017,'lookup','500Qy00000wrk1KIAQ',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(80,1780650012246984,'lookup','500Qy00000kMgtrIAC','00001039','Closed',1780650011000000,1780650011000000,'005Qy000007EOeAIAW','closure','new_closure');
INSERT INTO "events" VALUES(81,1780650012277484,'reconcile','500Qy00000Taqn8IAB','00001024','Closed',1780650004000000,1780650004000000,'005Qy00000lgVwqIAE','closure','closer_named');
INSERT INTO "events" VALUES(82,1780650012930838,'record','500Qy00000MgPhuIAF','00001040','Closed',1780650012000000,1780650012000000,'005Qy00000GHEE1IAP','lookup','filter_unjudged');
INSERT INTO "events" VALUES(83,1780650013138192,'lookup','500Qy00000KY1DHIA1',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(84,1780650013138192,'lookup','500Qy00000wrk1KIAQ',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(85,1780650013476657,'lookup','500Qy00000MgPhuIAF','00001040','Closed',1780650012000000,1780650012000000,'005Qy00000GHEE1IAP','closure','new_closure');
INSERT INTO "events" VALUES(86,1780650013923965,'lookup','500Qy00000KY1DHIA1',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(87,1780650013923965,'lookup','500Qy00000wrk1KIAQ',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(88,1780650013935611,'record','500Qy00000z08VxIAI','00001041','Closed',1780650013000000,1780650013000000,'005Qy00000sax24IAA','lookup','filter_unjudged');
INSERT INTO "events" VALUES(89,1780650014172131,'lookup','500Qy00000z08VxIAI','00001041','Closed',1780650013000000,1780650013000000,'005Qy00000sax24IAA','closure','new_closure');
INSERT INTO "events" VALUES(90,1780650014465593,'reconcile','500Qy00000Taqn8IAB','00001024','Closed',1780650004000000,1780650004000000,'005Qy00000lgVwqIAE','closure','closer_named');
INSERT INTO "events" VALUES(91,1780650014673000,'record','500Qy00000bJrK0IAK','00001042','Closed',1780650014000000,1780650014000000,'005Qy00000Uufq7IAB','lookup','filter_unjudged');
INSERT INTO "events" VALUES(92,1780650014934767,'lookup','500Qy00000bJrK0IAK','00001042','Closed',1780650014000000,1780650014000000,'005Qy00000Uufq7IAB','closure','new_closure');
INSERT INTO "events" VALUES(93,1780650015222220,'record','500Qy00000Dda83IAB','00001043','Closed',1780650015000000,1780650015000000,'005Qy000007EOeAIAW','lookup','filter_unjudged');
INSERT INTO "events" VALUES(94,1780650015267151,'lookup','500Qy00000KY1DHIA1',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(95,1780650015267151,'lookup','500Qy00000wrk1KIAQ',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(96,1780650015520001,'lookup','500Qy00000Dda83IAB','00001043','Closed',1780650015000000,1780650015000000,'005Qy000007EOeAIAW','closure','new_closure');
INSERT INTO "events" VALUES(97,1780650016406438,'lookup','500Qy00000KY1DHIA1',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(98,1780650016406438,'lookup','500Qy00000wrk1KIAQ',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(99,1780650017393069,'lookup','500Qy00000KY1DHIA1',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(100,1780650017393069,'lookup','500Qy00000wrk1KIAQ',NULL,NULL,NULL,NULL,NULL,'unreadable','the Case is deleted, or hidden from the integration user');
INSERT INTO "events" VALUES(101,1780650017434410,'record','500Qy00000pxIw6IAE','00001044','Closed',1780650017000000,1780650017000000,'005Qy00000GHEE1IAP','lookup','filter_unjudged');
INSERT INTO "events" VALUES(102,1780650017690382,'lookup','500Qy00000pxIw6IAE','00001044','Closed',1780650017000000,1780650017000000,'005Qy00000GHEE1IAP','closure','new_closure');
INSERT INTO "events" VALUES(103,1780650017885402,'record','500Qy00000SH1k9IAD','00001045','Closed',1780650017000000,1780650017000000,'005Qy00000sax24IAA','lookup','filter_unjudged');
INSERT INTO "events" VALUES(104,1780650018089076,'lookup','500Qy00000SH1k9IAD','00001045','Closed',1780650017000000,1780650017000000,'005Qy00000sax24IAA','closure','new_closure');
INSERT INTO "events" VALUES(105,1780650018658001,'record','500Qy000004akYCIAY',NULL,NULL,NULL,NULL,NULL,'lookup','IsClosed and Status are missing');
CREATE TABLE facts (
	case_id TEXT NOT NULL, 
	number BIGINT NOT NULL, 
	kind TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	source TEXT, 
	earliest BIGINT, 
	user_id TEXT, 
	basis TEXT, 
	credited TEXT, 
	closes BOOLEAN DEFAULT 0 NOT NULL, 
	status TEXT, 
	merged BOOLEAN, 
	seen_at BIGINT, 
	reason TEXT, 
	subject TEXT, 
	PRIMARY KEY (case_id, number)
)
 WITHOUT ROWID

;
INSERT INTO "facts" VALUES('500Qy000000JxYwIAK',1,'closed',1780563607000000,'record',NULL,'005Qy00000GHEE1IAP','closed_by',NULL,1,'closed',0,1780563607000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy000000JxYwIAK',2,'closed',1780563607000000,'lookup',NULL,'005Qy00000GHEE1IAP','closed_by',NULL,1,'closed',0,1780563607000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy000000JxYwIAK',3,'passed',1780563607000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy000002SM3ZIAW',1,'closed',1780650008000000,'record',NULL,'005Qy00000sax24IAA','closed_by',NULL,1,'closed',0,1780650008000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy000002SM3ZIAW',2,'closed',1780650008000000,'reconcile',NULL,'005Qy00000sax24IAA','closed_by',NULL,1,'closed',0,1780650008000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy000002SM3ZIAW',3,'closed',1780650008000000,'lookup',NULL,'005Qy00000sax24IAA','closed_by',NULL,1,'closed',0,1780650008000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy000002SM3ZIAW',4,'passed',1780650008000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy000005uZbBIAU',1,'closed',1780650004000000,'record',NULL,'005Qy00000ujLWhIAM','closed_by',NULL,1,'closed',0,1780650004000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy000005uZbBIAU',2,'closed',1780650004000000,'lookup',NULL,'005Qy00000ujLWhIAM','closed_by',NULL,1,'closed',0,1780650004000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy000005uZbBIAU',3,'passed',1780650004000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy000005uZbBIAU',4,'closed',1780650004000000,'reconcile',NULL,'005Qy00000ujLWhIAM','closed_by',NULL,1,'closed',0,1780650004000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy000009Mn8nIAC',1,'closed',1780563606000000,'record',NULL,'005Qy000003mB6YIAU','closed_by',NULL,1,'closed',0,1780563606000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy000009Mn8nIAC',2,'left_out',1780563606000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,'ignored_agent','005Qy000003mB6YIAU');
INSERT INTO "facts" VALUES('500Qy000009Mn8nIAC',3,'closed',1780563606000000,'reconcile',NULL,'005Qy000003mB6YIAU','closed_by',NULL,1,'closed',0,1780563606000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000BVBdQIAX',1,'closed',1780650006000000,'record',NULL,'005Qy00000Uufq7IAB','closed_by',NULL,1,'closed',0,1780650006000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000BVBdQIAX',2,'closed',1780650006000000,'lookup',NULL,'005Qy00000Uufq7IAB','closed_by',NULL,1,'closed',0,1780650006000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000BVBdQIAX',3,'passed',1780650006000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000Dda83IAB',1,'closed',1780650015000000,'record',NULL,'005Qy000007EOeAIAW','closed_by',NULL,1,'closed',0,1780650015000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000Dda83IAB',2,'closed',1780650015000000,'lookup',NULL,'005Qy000007EOeAIAW','closed_by',NULL,1,'closed',0,1780650015000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000Dda83IAB',3,'passed',1780650015000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000GHEE1IAP',1,'closed',1780300800000000,'record',NULL,'005Qy00000sax24IAA','closed_by',NULL,1,'closed',0,1780300800000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000GHEE1IAP',2,'closed',1780300800000000,'lookup',NULL,'005Qy00000sax24IAA','closed_by',NULL,1,'closed',0,1780300800000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000GHEE1IAP',3,'passed',1780300800000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000GHEE1IAP',4,'closed',1780300800000000,'record',NULL,'005Qy00000sax24IAA','closed_by',NULL,1,NULL,NULL,1780563602000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000GHEE1IAP',5,'open',1780563602000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000H5nffIAB',1,'closed',1779444000000000,'backfill',NULL,'005Qy000007EOeAIAW','closed_by',NULL,1,'closed',0,1779444000000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000H5nffIAB',2,'passed',1779444000000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000IPcieIAD',1,'closed',1780563604000000,'record',NULL,'005Qy00000Uufq7IAB','closed_by',NULL,1,'closed',0,1780563604000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000IPcieIAD',2,'closed',1780563604000000,'reconcile',NULL,'005Qy00000Uufq7IAB','closed_by',NULL,1,'closed',0,1780563604000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000IPcieIAD',3,'closed',1780563604000000,'lookup',NULL,'005Qy00000Uufq7IAB','closed_by',NULL,1,'closed',0,1780563604000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000IPcieIAD',4,'passed',1780563604000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000KY1DHIA1',1,'closed',1780650006000000,'record',NULL,'005Qy00000GHEE1IAP','closed_by',NULL,1,'closed',0,1780650006000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000KY1DHIA1',2,'not_shown',1780650006000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000MgPhuIAF',1,'closed',1780650012000000,'record',NULL,'005Qy00000GHEE1IAP','closed_by',NULL,1,'closed',0,1780650012000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000MgPhuIAF',2,'closed',1780650012000000,'reconcile',NULL,'005Qy00000GHEE1IAP','closed_by',NULL,1,'closed',0,1780650012000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000MgPhuIAF',3,'closed',1780650012000000,'lookup',NULL,'005Qy00000GHEE1IAP','closed_by',NULL,1,'closed',0,1780650012000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000MgPhuIAF',4,'passed',1780650012000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000O0EktIAF',1,'closed',1780563606000000,'record',NULL,'005Qy000007EOeAIAW','closed_by',NULL,1,'closed',0,1780563606000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000O0EktIAF',2,'closed',1780563606000000,'lookup',NULL,'005Qy000007EOeAIAW','closed_by',NULL,1,'closed',0,1780563606000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000O0EktIAF',3,'passed',1780563606000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000O0EktIAF',4,'closed',1780563606000000,'reconcile',NULL,'005Qy000007EOeAIAW','closed_by',NULL,1,'closed',0,1780563606000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000Q8dFWIAZ',1,'closed',1780650007000000,'change_event',NULL,'005Qy00000GHEE1IAP','change_user',NULL,1,'closed',0,1780650007000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000Q8dFWIAZ',2,'closed',1780650007000000,'lookup',NULL,'005Qy00000GHEE1IAP','closed_by',NULL,1,'closed',0,1780650007000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000Q8dFWIAZ',3,'passed',1780650007000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000SH1k9IAD',1,'closed',1780650017000000,'record',NULL,'005Qy00000sax24IAA','closed_by',NULL,1,'closed',0,1780650017000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000SH1k9IAD',2,'closed',1780650017000000,'lookup',NULL,'005Qy00000sax24IAA','closed_by',NULL,1,'closed',0,1780650017000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000SH1k9IAD',3,'passed',1780650017000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000Taqn8IAB',1,'closed',1780650004000000,'record',NULL,'005Qy00000lgVwqIAE','closed_by',NULL,1,'closed',0,1780650004000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000Taqn8IAB',2,'closed',1780650004000000,'lookup',NULL,'005Qy00000lgVwqIAE','closed_by',NULL,1,'closed',0,1780650004000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000Taqn8IAB',3,'passed',1780650004000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000Taqn8IAB',4,'closed',1780650004000000,'reconcile',NULL,'005Qy00000lgVwqIAE','closed_by',NULL,1,'closed',0,1780650004000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000X34KkIAJ',1,'closed',1780563606000000,'record',NULL,'005Qy00000GHEE1IAP','closed_by',NULL,1,'merged',0,1780563606000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000X34KkIAJ',2,'left_out',1780563606000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,'ignored_status','merged');
INSERT INTO "facts" VALUES('500Qy00000X34KkIAJ',3,'closed',1780563606000000,'reconcile',NULL,'005Qy00000GHEE1IAP','closed_by',NULL,1,'merged',0,1780563606000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000ZBSpNIAX',1,'closed',1780649406000000,'record',NULL,'005Qy00000sax24IAA','closed_by',NULL,1,'closed',0,1780649406000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000ZBSpNIAX',2,'receipt',1780649946000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000ZBSpNIAX',3,'closed',1780649406000000,'lookup',NULL,'005Qy00000sax24IAA','closed_by',NULL,1,'closed',0,1780649406000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000ZBSpNIAX',4,'passed',1780649406000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000ZBSpNIAX',5,'closed',1780649406000000,'reconcile',NULL,'005Qy00000sax24IAA','closed_by',NULL,1,'closed',0,1780649406000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000bJrK0IAK',1,'closed',1780650014000000,'record',NULL,'005Qy00000Uufq7IAB','closed_by',NULL,1,'closed',0,1780650014000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000bJrK0IAK',2,'closed',1780650014000000,'lookup',NULL,'005Qy00000Uufq7IAB','closed_by',NULL,1,'closed',0,1780650014000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000bJrK0IAK',3,'passed',1780650014000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000bJrK0IAK',4,'closed',1780650014000000,'reconcile',NULL,'005Qy00000Uufq7IAB','closed_by',NULL,1,'closed',0,1780650014000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000em4rcIAA',1,'closed',1780650008000000,'record',NULL,'005Qy00000Uufq7IAB','closed_by',NULL,1,'closed',0,1780650008000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000em4rcIAA',2,'closed',1780650008000000,'lookup',NULL,'005Qy00000Uufq7IAB','closed_by',NULL,1,'closed',0,1780650008000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000em4rcIAA',3,'passed',1780650008000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000g5tubIAA',1,'closed',1780563602000000,'record',NULL,'005Qy00000sax24IAA','closed_by',NULL,1,'closed',0,1780563602000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000g5tubIAA',2,'closed',1780563602000000,'reconcile',NULL,'005Qy00000sax24IAA','closed_by',NULL,1,'closed',0,1780563602000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000g5tubIAA',3,'closed',1780563602000000,'lookup',NULL,'005Qy00000sax24IAA','closed_by',NULL,1,'closed',0,1780563602000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000g5tubIAA',4,'passed',1780563602000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000iEIPEIA4',1,'closed',1780650004000000,'record',NULL,'005Qy00000IPcieIAD','closed_by',NULL,1,'closed',0,1780650004000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000iEIPEIA4',2,'closed',1780650004000000,'reconcile',NULL,'005Qy00000IPcieIAD','closed_by',NULL,1,'closed',0,1780650004000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000iEIPEIA4',3,'closed',1780650004000000,'lookup',NULL,'005Qy00000IPcieIAD','closed_by',NULL,1,'closed',0,1780650004000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000iEIPEIA4',4,'passed',1780650004000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000iEIPEIA4',5,'left_out',1780650004000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,'not_an_agent','005Qy00000IPcieIAD');
INSERT INTO "facts" VALUES('500Qy00000jY7SDIA0',1,'closed',1780304403000000,'record',NULL,'005Qy00000sax24IAA','closed_by',NULL,1,'closed',0,1780304403000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000jY7SDIA0',2,'closed',1780304403000000,'lookup',NULL,'005Qy00000sax24IAA','closed_by',NULL,1,'closed',0,1780304403000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000jY7SDIA0',3,'passed',1780304403000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000jY7SDIA0',4,'closed',1780304403000000,'reconcile',NULL,'005Qy00000sax24IAA','closed_by',NULL,1,'closed',0,1780304403000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000kMgtrIAC',1,'closed',1780650011000000,'record',NULL,'005Qy000007EOeAIAW','closed_by',NULL,1,'closed',0,1780650011000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000kMgtrIAC',2,'closed',1780650011000000,'lookup',NULL,'005Qy000007EOeAIAW','closed_by',NULL,1,'closed',0,1780650011000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000kMgtrIAC',3,'passed',1780650011000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000lgVwqIAE',1,'closed',1780563606000000,'record',NULL,'005Qy00000Uufq7IAB','closed_by',NULL,1,'closed',0,1780563606000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000lgVwqIAE',2,'closed',1780563606000000,'lookup',NULL,'005Qy00000Uufq7IAB','closed_by',NULL,1,'closed',0,1780563606000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000lgVwqIAE',3,'filtered',1780563606000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000lgVwqIAE',4,'left_out',1780563606000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,'filtered',NULL);
INSERT INTO "facts" VALUES('500Qy00000lgVwqIAE',5,'closed',1780563606000000,'reconcile',NULL,'005Qy00000Uufq7IAB','closed_by',NULL,1,'closed',0,1780563606000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000nouRTIAY',1,'closed',1780650007000000,'record',NULL,'005Qy000007EOeAIAW','closed_by',NULL,1,'closed',0,1780650007000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000nouRTIAY',2,'closed',1780650007000000,'lookup',NULL,'005Qy000007EOeAIAW','closed_by',NULL,1,'closed',0,1780650007000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000nouRTIAY',3,'passed',1780650007000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000pxIw6IAE',1,'closed',1780650017000000,'record',NULL,'005Qy00000GHEE1IAP','closed_by',NULL,1,'closed',0,1780650017000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000pxIw6IAE',2,'closed',1780650017000000,'lookup',NULL,'005Qy00000GHEE1IAP','closed_by',NULL,1,'closed',0,1780650017000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000pxIw6IAE',3,'passed',1780650017000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000rH7z5IAC',1,'closed',1780649703000000,'record',NULL,NULL,NULL,NULL,0,'closed',0,1780650003000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000rH7z5IAC',2,'closed',1780649703000000,'lookup',NULL,NULL,NULL,NULL,0,'closed',0,1780650003000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000rH7z5IAC',3,'passed',1780649703000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000rH7z5IAC',4,'history_read',1780649703000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000rH7z5IAC',5,'closed',1780649703000000,'reconcile',NULL,NULL,NULL,NULL,0,'closed',0,1780650003000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000sax24IAA',1,'closed',1780303500000000,'record',NULL,'005Qy00000Uufq7IAB','closed_by',NULL,1,'closed',0,1780303500000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000sax24IAA',2,'key',1777712400000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000sax24IAA',3,'closed',1780303500000000,'lookup',NULL,'005Qy00000Uufq7IAB','closed_by',NULL,1,'closed',0,1780303500000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000sax24IAA',4,'passed',1780303500000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000tPWTiIAO',1,'closed',1779447600000000,'backfill',NULL,'005Qy00000GHEE1IAP','closed_by',NULL,1,'closed',0,1779447600000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000tPWTiIAO',2,'passed',1779447600000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000ujLWhIAM',1,'closed',1780563605000000,'record',NULL,'005Qy000007EOeAIAW','closed_by',NULL,1,'closed',0,1780563605000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000ujLWhIAM',2,'closed',1780563605000000,'lookup',NULL,'005Qy000007EOeAIAW','closed_by',NULL,1,'closed',0,1780563605000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000ujLWhIAM',3,'passed',1780563605000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000ujLWhIAM',4,'closed',1780563605000000,'reconcile',NULL,'005Qy000007EOeAIAW','closed_by',NULL,1,'closed',0,1780563605000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000wrk1KIAQ',1,'closed',1780822806000000,'record',NULL,'005Qy00000GHEE1IAP','closed_by',NULL,1,'closed',0,1780822806000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000wrk1KIAQ',2,'not_shown',1780822806000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000z08VxIAI',1,'closed',1780650013000000,'record',NULL,'005Qy00000sax24IAA','closed_by',NULL,1,'closed',0,1780650013000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000z08VxIAI',2,'closed',1780650013000000,'lookup',NULL,'005Qy00000sax24IAA','closed_by',NULL,1,'closed',0,1780650013000000,NULL,NULL);
INSERT INTO "facts" VALUES('500Qy00000z08VxIAI',3,'passed',1780650013000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'f391a2b0');
INSERT INTO "facts" VALUES('500Qy00000z08VxIAI',4,'closed',1780650013000000,'reconcile',NULL,'005Qy00000sax24IAA','closed_by',NULL,1,'closed',0,1780650013000000,NULL,NULL);
CREATE TABLE gate (
	id INTEGER NOT NULL, 
	job_limit INTEGER DEFAULT '50' NOT NULL, 
	paused BOOLEAN DEFAULT 0 NOT NULL, 
	rate_limit DOUBLE, 
	next_send_at BIGINT, 
	send_window DOUBLE, 
	ramping BOOLEAN DEFAULT 0 NOT NULL, 
	failure_streak INTEGER DEFAULT '0' NOT NULL, 
	opened_at BIGINT, 
	searching BOOLEAN DEFAULT 0 NOT NULL, 
	searched INTEGER DEFAULT '0' NOT NULL, 
	resumed_at BIGINT, 
	first_started_at BIGINT, 
	start_at BIGINT, 
	pruned_before BIGINT, shared_settings TEXT DEFAULT '{}' NOT NULL, restored BOOLEAN DEFAULT 0 NOT NULL, next_probe_at BIGINT, unknown_since BIGINT, outage_score INTEGER DEFAULT '0' NOT NULL, waking BOOLEAN DEFAULT 0 NOT NULL, delivered_at BIGINT, failing_since BIGINT, tried_at BIGINT, refused_since BIGINT, refused_at BIGINT, delivery_error TEXT, delivery_status INTEGER, refusals INTEGER DEFAULT '0' NOT NULL, refusal TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "gate" VALUES(1,20,0,500.0,1780650015625348,1.73333333333333143855e+01,0,5,NULL,0,0,1780650018580342,1780304400167287,1780302600000000,1780304407000000,'{"workforce_fields": {"id": "Id", "agentid": "Agent.Id", "mail": "Agent.Email", "priority": "Priority"}, "ignored_agents": ["005Qy000003mB6YIAU"], "case_filter": "Priority != ''Low''"}',0,NULL,NULL,2,0,1780650012753241,1780650013652250,1780650015171052,NULL,NULL,'HTTP 503: Scripted failure',503,0,NULL);
CREATE TABLE jobs (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	ref BIGINT, 
	lane INTEGER NOT NULL, 
	tries INTEGER DEFAULT '0' NOT NULL, 
	due_at BIGINT, 
	claim BIGINT, 
	leased_until BIGINT, 
	ahead BOOLEAN DEFAULT 0 NOT NULL, due_since BIGINT, 
	PRIMARY KEY (id)
);
INSERT INTO "jobs" VALUES(489,'caserelay.second look',0,0,0,1780650063590950,NULL,NULL,0,1780650063590950);
INSERT INTO "jobs" VALUES(491,'caserelay.log retention',0,0,0,1780653603590950,NULL,NULL,0,1780653603590950);
INSERT INTO "jobs" VALUES(495,'caserelay.mirror retention',0,0,0,1780653603623254,NULL,NULL,0,1780653603623254);
INSERT INTO "jobs" VALUES(501,'caserelay.retention',0,0,0,1780653603696388,NULL,NULL,0,1780653603696388);
INSERT INTO "jobs" VALUES(688,'tests.db.release_0_1_0.plugin.AddBatch',1,5,0,NULL,3381853079250049589,1780650036360571,0,1780650009499398);
INSERT INTO "jobs" VALUES(695,'tests.db.release_0_1_0.plugin.AddWalk',2,5,0,1780650039690269,NULL,NULL,0,1780650039690269);
INSERT INTO "jobs" VALUES(699,'tests.db.release_0_1_0.plugin.AddInAnHour',3,5,0,1780653609797332,NULL,NULL,0,1780653609797332);
INSERT INTO "jobs" VALUES(831,'caserelay.callout',28,2,2,1780650635708957,NULL,NULL,0,1780650635708957);
INSERT INTO "jobs" VALUES(854,'caserelay.callout',29,6,2,1780671614536134,NULL,NULL,0,1780671614536134);
INSERT INTO "jobs" VALUES(880,'caserelay.callout',30,2,1,1780651815171052,NULL,NULL,0,1780651815171052);
INSERT INTO "jobs" VALUES(893,'caserelay.callout',31,2,0,NULL,2032608185449449625,1780650036360571,0,1780650015665525);
INSERT INTO "jobs" VALUES(916,'caserelay.reconcile',0,0,0,NULL,3077306366540371460,1780650036360571,0,1780650016265129);
INSERT INTO "jobs" VALUES(944,'caserelay.resend requests',0,0,0,NULL,NULL,NULL,0,1780650018315636);
INSERT INTO "jobs" VALUES(945,'caserelay.users',0,0,0,NULL,NULL,NULL,0,1780650018315636);
INSERT INTO "jobs" VALUES(946,'caserelay.totals',0,0,0,NULL,3806016039183950937,1780650036360571,0,1780650017332660);
INSERT INTO "jobs" VALUES(951,'caserelay.reseal',0,0,0,NULL,NULL,NULL,0,1780650018475211);
INSERT INTO "jobs" VALUES(952,'caserelay.recover_keys',0,0,0,NULL,NULL,NULL,0,1780650018475211);
INSERT INTO "jobs" VALUES(957,'caserelay.callout',32,7,0,NULL,NULL,NULL,0,1780650017709747);
INSERT INTO "jobs" VALUES(964,'caserelay.proof',0,0,0,NULL,NULL,NULL,0,1780650018849222);
INSERT INTO "jobs" VALUES(969,'caserelay.callout',33,2,0,NULL,NULL,NULL,0,1780650018089076);
INSERT INTO "jobs" VALUES(970,'caserelay.backfill',5,1,0,NULL,NULL,NULL,0,1780650019012743);
INSERT INTO "jobs" VALUES(971,'caserelay.lookup',0,0,0,NULL,NULL,NULL,0,1780650018243503);
INSERT INTO "jobs" VALUES(973,'caserelay.writeback',0,0,0,NULL,NULL,NULL,0,1780650018317259);
INSERT INTO "jobs" VALUES(974,'caserelay.fields',0,0,0,NULL,NULL,NULL,0,1780650018317259);
INSERT INTO "jobs" VALUES(975,'caserelay.mirror',0,0,0,NULL,NULL,NULL,0,1780650018354372);
INSERT INTO "jobs" VALUES(976,'caserelay.history',0,0,0,NULL,NULL,NULL,0,1780650020264536);
INSERT INTO "jobs" VALUES(977,'caserelay.on_case_closed',0,4,0,NULL,NULL,NULL,0,1780650018626300);
INSERT INTO "jobs" VALUES(978,'caserelay.callout',21,2,0,NULL,NULL,NULL,0,1780650018819124);
CREATE TABLE links (
	chain_id BIGINT NOT NULL, 
	position INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	arguments TEXT NOT NULL, 
	sets JSON NOT NULL, 
	cursor JSON, 
	chunks INTEGER DEFAULT '0' NOT NULL, 
	records BIGINT DEFAULT '0' NOT NULL, 
	total BIGINT, 
	failures INTEGER DEFAULT '0' NOT NULL, 
	losses INTEGER DEFAULT '0' NOT NULL, 
	error TEXT, 
	started_at BIGINT, 
	finished_at BIGINT, failing_since BIGINT, 
	PRIMARY KEY (chain_id, position)
);
INSERT INTO "links" VALUES(1,0,'tests.db.release_0_1_0.plugin.Double','queueable','{}','{"sum": 500}',NULL,0,0,NULL,0,0,NULL,1780650009353474,1780650009421000,NULL);
INSERT INTO "links" VALUES(1,1,'tests.db.release_0_1_0.plugin.AddBatch','batch','{"count":50}','{}',NULL,2,20,50,0,0,NULL,1780650009421000,NULL,NULL);
INSERT INTO "links" VALUES(1,2,'tests.db.release_0_1_0.plugin.Double','queueable','{}','{}',NULL,0,0,NULL,0,0,NULL,NULL,NULL,NULL);
INSERT INTO "links" VALUES(2,0,'tests.db.release_0_1_0.plugin.Double','queueable','{}','{"sum": 500}',NULL,0,0,NULL,0,0,NULL,1780650009661919,1780650009678890,NULL);
INSERT INTO "links" VALUES(2,1,'tests.db.release_0_1_0.plugin.AddWalk','ouroboros','{"count":35}','{}',9,1,10,NULL,0,0,NULL,1780650009678890,NULL,NULL);
INSERT INTO "links" VALUES(2,2,'tests.db.release_0_1_0.plugin.Double','queueable','{}','{}',NULL,0,0,NULL,0,0,NULL,NULL,NULL,NULL);
INSERT INTO "links" VALUES(3,0,'tests.db.release_0_1_0.plugin.Double','queueable','{}','{"sum": 500}',NULL,0,0,NULL,0,0,NULL,1780650009777857,1780650009797332,NULL);
INSERT INTO "links" VALUES(3,1,'tests.db.release_0_1_0.plugin.AddInAnHour','schedulable','{"number":7}','{}','"2026-06-05T10:00:09.797332+00:00"',0,0,NULL,0,0,NULL,1780650009797332,NULL,NULL);
INSERT INTO "links" VALUES(3,2,'tests.db.release_0_1_0.plugin.Double','queueable','{}','{}',NULL,0,0,NULL,0,0,NULL,NULL,NULL,NULL);
INSERT INTO "links" VALUES(4,0,'tests.db.release_0_1_0.plugin.Double','queueable','{}','{"sum": 500}',NULL,0,0,NULL,0,0,NULL,1780650009990362,1780650010165865,NULL);
INSERT INTO "links" VALUES(4,1,'tests.db.release_0_1_0.plugin.AddOrFail','queueable','{"number":9}','{}',NULL,0,0,NULL,1,0,'ValueError: told to fail',1780650010165865,NULL,1780650010204879);
INSERT INTO "links" VALUES(4,2,'tests.db.release_0_1_0.plugin.Double','queueable','{}','{}',NULL,0,0,NULL,0,0,NULL,NULL,NULL,NULL);
INSERT INTO "links" VALUES(5,0,'caserelay.backfill','ouroboros','{"since":"2026-05-22T09:00:00Z","until":"2026-05-23T09:00:00Z"}','{}','{"since": "2026-05-22T11:00:00Z", "until": "2026-06-05T09:00:10.425383Z", "after_id": "500Qy00000tPWTiIAO", "width": null, "by_case": false}',1,2,4,0,0,NULL,1780650010425383,NULL,NULL);
CREATE TABLE lookups (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	case_id TEXT NOT NULL, 
	source TEXT NOT NULL, 
	created_at BIGINT NOT NULL
, wants_history BOOLEAN DEFAULT 0 NOT NULL);
INSERT INTO "lookups" VALUES(78,'500Qy000004akYCIAY','record',1780650018658001,0);
CREATE TABLE periodic_jobs (
	name TEXT NOT NULL, 
	cursor JSON, 
	woken BOOLEAN DEFAULT 0 NOT NULL, 
	error TEXT, 
	completed_at BIGINT, succeeded_at BIGINT, failing_since BIGINT, 
	PRIMARY KEY (name)
);
INSERT INTO "periodic_jobs" VALUES('retention',NULL,0,NULL,1780650003696388,1780650003696388,NULL);
INSERT INTO "periodic_jobs" VALUES('totals','["settle", "500Qy00000ExPB2IAN"]',0,NULL,1780650016249390,1780650017332660,NULL);
INSERT INTO "periodic_jobs" VALUES('log retention',NULL,0,NULL,1780650003590950,1780650003590950,NULL);
INSERT INTO "periodic_jobs" VALUES('second look',NULL,0,NULL,1780650003590950,1780650003590950,NULL);
INSERT INTO "periodic_jobs" VALUES('recover_keys',NULL,0,NULL,1780650017475211,1780650017475211,NULL);
INSERT INTO "periodic_jobs" VALUES('reseal',NULL,0,NULL,1780650017475211,1780650017475211,NULL);
INSERT INTO "periodic_jobs" VALUES('fields',NULL,0,NULL,1780650018217259,1780650018217259,NULL);
INSERT INTO "periodic_jobs" VALUES('users',NULL,0,NULL,1780650017315636,1780650017315636,NULL);
INSERT INTO "periodic_jobs" VALUES('writeback',NULL,0,NULL,1780650018217259,1780650018217259,NULL);
INSERT INTO "periodic_jobs" VALUES('lookup',NULL,0,NULL,1780650018110170,1780650018110170,NULL);
INSERT INTO "periodic_jobs" VALUES('mirror',NULL,0,NULL,1780650018254372,1780650018254372,NULL);
INSERT INTO "periodic_jobs" VALUES('mirror retention',NULL,0,NULL,1780650003623254,1780650003623254,NULL);
INSERT INTO "periodic_jobs" VALUES('reconcile','{"since": "2026-06-05T09:00:03Z", "until": "2026-06-05T09:00:16.130102Z", "after_id": "500Qy00000rH7z5IAC", "width": null, "by_case": false}',0,NULL,1780650015025381,1780650016265129,NULL);
INSERT INTO "periodic_jobs" VALUES('history',NULL,0,NULL,1780650018264536,1780650018264536,NULL);
INSERT INTO "periodic_jobs" VALUES('proof',NULL,0,NULL,1780650017849222,1780650017849222,NULL);
INSERT INTO "periodic_jobs" VALUES('resend requests',NULL,0,NULL,1780650017315636,1780650017315636,NULL);
CREATE TABLE proven_days (
	day TEXT NOT NULL, 
	zone TEXT NOT NULL, 
	since BIGINT NOT NULL, 
	until BIGINT NOT NULL, 
	is_known BOOLEAN NOT NULL, 
	is_pruned BOOLEAN NOT NULL, 
	compared_at BIGINT, 
	counted_at BIGINT, 
	fingerprint TEXT, 
	PRIMARY KEY (day)
);
INSERT INTO "proven_days" VALUES('2026-06-01','UTC',1780272000000000,1780358400000000,1,1,1780563601994750,1780650003758459,'08bb83bf7111c09d');
INSERT INTO "proven_days" VALUES('2026-06-02','UTC',1780358400000000,1780444800000000,1,0,1780563602199226,1780563600493805,'6ce2747e6d35156f');
INSERT INTO "proven_days" VALUES('2026-06-03','UTC',1780444800000000,1780531200000000,1,0,1780563602358126,1780563600659380,'5dcc85187748cd24');
INSERT INTO "proven_days" VALUES('2026-06-04','UTC',1780531200000000,1780617600000000,1,0,1780650001663980,1780650001736966,'ddacbe0fc0a35dfb');
INSERT INTO "proven_days" VALUES('2026-06-05','UTC',1780617600000000,1780704000000000,1,0,NULL,1780650015983370,'e2c138eed9ed66bf');
INSERT INTO "proven_days" VALUES('2026-05-22','UTC',1779408000000000,1779494400000000,1,1,1780650012331508,1780650012835496,'2205b7653aea447c');
CREATE TABLE pruned_totals (
	day TEXT NOT NULL, 
	agent_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	value INTEGER NOT NULL, 
	PRIMARY KEY (day, agent_id, name)
)
 WITHOUT ROWID

;
INSERT INTO "pruned_totals" VALUES('2026-05-22','005Qy00000Uufq7IAB','ignored',1);
INSERT INTO "pruned_totals" VALUES('2026-05-22','005Qy00000Uufq7IAB','ignored:too_old',1);
INSERT INTO "pruned_totals" VALUES('2026-05-22','005Qy00000sax24IAA','ignored',1);
INSERT INTO "pruned_totals" VALUES('2026-05-22','005Qy00000sax24IAA','ignored:too_old',1);
INSERT INTO "pruned_totals" VALUES('2026-06-01','005Qy000003mB6YIAU','ignored',1);
INSERT INTO "pruned_totals" VALUES('2026-06-01','005Qy000003mB6YIAU','ignored:ignored_agent',1);
INSERT INTO "pruned_totals" VALUES('2026-06-01','005Qy000007EOeAIAW','delivered',1);
INSERT INTO "pruned_totals" VALUES('2026-06-01','005Qy00000GHEE1IAP','delivered',1);
INSERT INTO "pruned_totals" VALUES('2026-06-01','005Qy00000GHEE1IAP','ignored',1);
INSERT INTO "pruned_totals" VALUES('2026-06-01','005Qy00000GHEE1IAP','ignored:filtered',1);
INSERT INTO "pruned_totals" VALUES('2026-06-01','005Qy00000GHEE1IAP','possibly_doubled',1);
INSERT INTO "pruned_totals" VALUES('2026-06-01','005Qy00000Uufq7IAB','ignored',1);
INSERT INTO "pruned_totals" VALUES('2026-06-01','005Qy00000Uufq7IAB','ignored:ignored_status',1);
INSERT INTO "pruned_totals" VALUES('2026-06-01','005Qy00000Uufq7IAB','late',1);
INSERT INTO "pruned_totals" VALUES('2026-06-01','005Qy00000sax24IAA','cancelled',1);
CREATE TABLE schedules (
	name TEXT NOT NULL, 
	cron TEXT NOT NULL, 
	next_run_at BIGINT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "schedules" VALUES('tests.db.release_0_2_0.plugin.nightly','0 2 * * *',1780711200000000);
CREATE TABLE "sessions" (
	digest TEXT NOT NULL, 
	token_digest TEXT, 
	expires_at BIGINT NOT NULL, 
	person JSON, 
	PRIMARY KEY (digest)
);
INSERT INTO "sessions" VALUES('d3c9c92db321e2b8ea3777dc68b021b7d2e1440684b8884f4365b7cb69a5df7c','7473dbdadbd31a22982ffcca854d0275f461a1b803996bbf8fda732382b0f1f4',1780693212883260,NULL);
CREATE TABLE tokens (
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	created_at BIGINT NOT NULL, expires_at BIGINT, 
	PRIMARY KEY (name)
);
INSERT INTO "tokens" VALUES('viewer','viewer','7473dbdadbd31a22982ffcca854d0275f461a1b803996bbf8fda732382b0f1f4',1780650012883260,NULL);
INSERT INTO "tokens" VALUES('night shift','operator','6abd4eb1745304d0ad08570b6324530c0332b681869202b7ec52fc8c957a066b',1780650012883260,NULL);
CREATE TABLE unrecorded_closures (
	case_id TEXT NOT NULL, 
	closed_at BIGINT NOT NULL, 
	case_number TEXT, 
	agent_id TEXT, 
	fate TEXT NOT NULL, 
	reason TEXT, 
	dismissed BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (case_id, closed_at)
);
INSERT INTO "unrecorded_closures" VALUES('500Qy00000RSSIVIA5',1780308001000000,'00001011','005Qy000003mB6YIAU','ignored','ignored_agent',0);
INSERT INTO "unrecorded_closures" VALUES('500Qy000003mB6YIAU',1780308001000000,'00001012','005Qy00000GHEE1IAP','missing',NULL,1);
INSERT INTO "unrecorded_closures" VALUES('500Qy000009Mn8nIAC',1780563606000000,'00001017','005Qy000003mB6YIAU','ignored','ignored_agent',0);
INSERT INTO "unrecorded_closures" VALUES('500Qy00000X34KkIAJ',1780563606000000,'00001016','005Qy00000GHEE1IAP','ignored','ignored_status',0);
INSERT INTO "unrecorded_closures" VALUES('500Qy00000cdgMzIAI',1780567202000000,'00001021','005Qy000003mB6YIAU','ignored','ignored_agent',0);
INSERT INTO "unrecorded_closures" VALUES('500Qy00000lgVwqIAE',1780563606000000,'00001018','005Qy00000Uufq7IAB','ignored','filtered',0);
INSERT INTO "unrecorded_closures" VALUES('500Qy00000ExPB2IAN',1780567202000000,'00001022','005Qy00000Uufq7IAB','missing',NULL,0);
CREATE TABLE users (
	id TEXT NOT NULL, 
	type TEXT, 
	name TEXT, 
	email TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "users" VALUES('005Qy000003mB6YIAU','Standard','Agent 12','agent.12@example.com');
INSERT INTO "users" VALUES('005Qy000007EOeAIAW','Standard','Agent 04','agent.04@example.com');
INSERT INTO "users" VALUES('005Qy00000Cp0gPIAR','Standard','Agent 09','agent.09@example.com');
INSERT INTO "users" VALUES('005Qy00000GHEE1IAP','Standard','Agent 01','agent.01@example.com');
INSERT INTO "users" VALUES('005Qy00000LrqGGIAZ','Standard','Agent 06','agent.06@example.com');
INSERT INTO "users" VALUES('005Qy00000RSSIVIA5','Standard','Agent 11','agent.11@example.com');
INSERT INTO "users" VALUES('005Qy00000Uufq7IAB','Standard','Agent 03','agent.03@example.com');
INSERT INTO "users" VALUES('005Qy00000aVHsMIAW','Standard','Agent 08','agent.08@example.com');
INSERT INTO "users" VALUES('005Qy00000g5tubIAA','Standard','Integration','integration@example.com');
INSERT INTO "users" VALUES('005Qy00000jY7SDIA0','Standard','Agent 05','agent.05@example.com');
INSERT INTO "users" VALUES('005Qy00000p8jUSIAY','Standard','Agent 10','agent.10@example.com');
INSERT INTO "users" VALUES('005Qy00000sax24IAA','Standard','Agent 02','agent.02@example.com');
INSERT INTO "users" VALUES('005Qy00000yBZ4JIAW','Standard','Agent 07','agent.07@example.com');
INSERT INTO "users" VALUES('005Qy00000IPcieIAD','CspLitePortal','Customer 01','customer.01@example.com');
INSERT INTO "users" VALUES('005Qy00000lgVwqIAE','Standard','No Mail',NULL);
INSERT INTO "users" VALUES('005Qy00000ujLWhIAM',NULL,NULL,NULL);
CREATE TABLE workers (
	id TEXT NOT NULL, 
	job_names JSON NOT NULL, 
	alive_until BIGINT NOT NULL, alive_since BIGINT, 
	PRIMARY KEY (id)
);
INSERT INTO "workers" VALUES('host:15246:7531','["caserelay.backfill", "caserelay.callout", "caserelay.fields", "caserelay.history", "caserelay.log retention", "caserelay.lookup", "caserelay.mirror", "caserelay.mirror retention", "caserelay.on_case_closed", "caserelay.proof", "caserelay.reconcile", "caserelay.recover_keys", "caserelay.reseal", "caserelay.resend requests", "caserelay.retention", "caserelay.second look", "caserelay.totals", "caserelay.users", "caserelay.writeback", "tests.db.release_0_1_0.plugin.AddBatch", "tests.db.release_0_1_0.plugin.AddInAnHour", "tests.db.release_0_1_0.plugin.AddOrFail", "tests.db.release_0_1_0.plugin.AddWalk", "tests.db.release_0_1_0.plugin.Double", "tests.db.release_0_2_0.plugin.nightly"]',1780650036360571,1780650003301312);
CREATE UNIQUE INDEX jobs_owner ON jobs (ref, name);
CREATE INDEX jobs_ready ON jobs (lane, tries, id) WHERE (due_at IS NULL AND claim IS NULL);
CREATE INDEX jobs_running ON jobs (claim) WHERE claim IS NOT NULL;
CREATE INDEX jobs_scheduled ON jobs (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX callouts_agent ON callouts (agent_id, id);
CREATE INDEX callouts_case_number ON callouts (case_number) WHERE case_number IS NOT NULL;
CREATE INDEX callouts_closed_at ON callouts (closed_at);
CREATE INDEX callouts_key_unwritten ON callouts (writeback, id) WHERE (writeback IN ('pending', 'failed'));
CREATE INDEX callouts_mirror_behind ON callouts (id) WHERE (mirrored_state <> state OR mirrored_count <> failures + forced OR (mirrored_state IS NULL AND (state IN ('held', 'failed') OR failures >= 3)));
CREATE INDEX callouts_reconciled ON callouts (created_at) WHERE (source = 'reconcile');
CREATE INDEX callouts_undelivered ON callouts (state, source, closed_at) WHERE (state <> 'delivered');
CREATE INDEX events_case ON events (case_id);
CREATE INDEX events_case_number ON events (case_number) WHERE (verdict IN ('ignored', 'lookup', 'unreadable'));
CREATE INDEX chains_state ON chains (state, finished_at);
CREATE INDEX audit_callout ON audit (callout_id) WHERE callout_id IS NOT NULL;
CREATE UNIQUE INDEX tokens_digest ON tokens (digest);
CREATE INDEX callouts_to_announce ON callouts (announcement, id) WHERE (announcement IS NOT NULL AND state NOT IN ('held', 'cancelled'));
CREATE INDEX facts_at ON facts (at);
CREATE INDEX callouts_closure ON callouts (case_id, closed_at);
CREATE INDEX callouts_to_wake ON callouts (id) WHERE (wake_at IS NOT NULL);
CREATE INDEX callouts_reply_unread ON callouts (id) WHERE (unread_reply IS NOT NULL);
CREATE INDEX unrecorded_closures_fate ON unrecorded_closures (fate, closed_at);
CREATE INDEX callouts_forced ON callouts (closed_at) WHERE (forced > 0);
CREATE INDEX audit_batch ON audit (batch_last, batch_first) WHERE batch_last IS NOT NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('lookups',78);
INSERT INTO "sqlite_sequence" VALUES('callouts',33);
INSERT INTO "sqlite_sequence" VALUES('chains',5);
COMMIT;
