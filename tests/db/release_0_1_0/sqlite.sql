BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE attempts (
	callout_id BIGINT NOT NULL, 
	number INTEGER NOT NULL, 
	started_at BIGINT NOT NULL, 
	duration_ms INTEGER, 
	outcome TEXT, 
	status_code INTEGER, 
	error TEXT, 
	response TEXT, 
	PRIMARY KEY (callout_id, number)
)
 WITHOUT ROWID

;
INSERT INTO "attempts" VALUES(3,1,1780308001057249,2,'success',200,NULL,'{"success": true, "secretKey": "***"}');
INSERT INTO "attempts" VALUES(4,1,1780308001153416,1,'success',200,NULL,'{"success": true, "secretKey": "***"}');
INSERT INTO "attempts" VALUES(6,1,1780308001426878,1,'success',200,NULL,'{"success": true, "secretKey": "***"}');
INSERT INTO "attempts" VALUES(7,1,1780308001521741,1,'success',200,NULL,'{"success": true, "secretKey": "***"}');
INSERT INTO "attempts" VALUES(8,1,1780308001613030,1,'success',200,NULL,'{"success": true, "secretKey": "***"}');
INSERT INTO "attempts" VALUES(9,1,1780308001757644,1,'success',200,NULL,'{"success": true, "secretKey": "***"}');
INSERT INTO "attempts" VALUES(10,1,1780308001992708,1,'error',500,'HTTP 500: Could not process the Case','{"success": false, "error": "Could not process the Case"}');
INSERT INTO "attempts" VALUES(10,2,1780308002058400,1,'error',500,'HTTP 500: Could not process the Case','{"success": false, "error": "Could not process the Case"}');
INSERT INTO "attempts" VALUES(11,1,1780308002939029,4,'success',200,NULL,'{"success": true, "secretKey": "***"}');
INSERT INTO "attempts" VALUES(12,1,1780308003173037,2,'success',200,NULL,'{"success": true, "secretKey": "***"}');
INSERT INTO "attempts" VALUES(13,1,1780308003328387,2,'error',500,'HTTP 500: Could not process the Case','{"success": false, "error": "Could not process the Case"}');
INSERT INTO "attempts" VALUES(14,1,1780308003863721,4,'success',200,NULL,'{"success": true, "secretKey": "***"}');
INSERT INTO "attempts" VALUES(15,1,1780308003863721,4,'success',200,NULL,'{"success": true, "secretKey": "***"}');
INSERT INTO "attempts" VALUES(16,1,1780308004907675,2,'success',200,NULL,'{"success": true, "secretKey": "***"}');
INSERT INTO "attempts" VALUES(17,1,1780308005028931,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE audit (
	id INTEGER NOT NULL, 
	at BIGINT NOT NULL, 
	actor TEXT NOT NULL, 
	action TEXT NOT NULL, 
	callout_id BIGINT, 
	detail TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "audit" VALUES(1,1780304400291297,'operator','pause',NULL,'');
INSERT INTO "audit" VALUES(2,1780308000667977,'caserelay','cancel',NULL,'1 callouts closed before START_AT, 2026-06-01T09:30:00Z');
INSERT INTO "audit" VALUES(3,1780308000947489,'operator','cancel',2,'it was pending');
INSERT INTO "audit" VALUES(4,1780308001003458,'operator','resume',NULL,'');
INSERT INTO "audit" VALUES(5,1780308001420352,'operator','change_agent',6,'from none to 005Qy00000yBZ4JIAW');
INSERT INTO "audit" VALUES(6,1780308001420352,'operator','resend',6,'it was held');
INSERT INTO "audit" VALUES(7,1780308003831113,'cli','backfill',NULL,'chain 12: 2026-05-22T09:00:00Z to 2026-05-23T09:00:00Z');
INSERT INTO "audit" VALUES(8,1780308004101401,'cli','token.create',NULL,'viewer, viewer');
INSERT INTO "audit" VALUES(9,1780308004101401,'cli','token.create',NULL,'night shift, operator');
INSERT INTO "audit" VALUES(10,1780308004101401,'cli','token.create',NULL,'revoked, operator');
INSERT INTO "audit" VALUES(11,1780308004101401,'cli','token.revoke',NULL,'revoked');
INSERT INTO "audit" VALUES(12,1780308005572791,'operator','force_resend',3,'it was delivered');
CREATE TABLE callouts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	case_id TEXT NOT NULL, 
	closed_at BIGINT NOT NULL, 
	earliest BIGINT, 
	case_number TEXT, 
	agent_id TEXT, 
	agent_source TEXT, 
	source TEXT NOT NULL, 
	state TEXT NOT NULL, 
	reason TEXT, 
	closure_key TEXT NOT NULL, 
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
);
INSERT INTO "callouts" VALUES(1,'500Qy00000GHEE1IAP',1780304400000000,NULL,'00001001','005Qy00000sax24IAA','closed_by','record','cancelled','closed before START_AT, 2026-06-01T09:30:00Z','3139a177bf4d96fd56d2377857671b8d',0,0,NULL,1780304400348626,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "callouts" VALUES(2,'500Qy00000sax24IAA',1780308000000000,NULL,'00001002','005Qy00000Uufq7IAB','closed_by','record','cancelled','cancelled by operator','a4270073852e7cc2ebac09501ef90d47',0,0,NULL,1780308000848561,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "callouts" VALUES(3,'500Qy00000Uufq7IAB',1780308001000000,NULL,'00001003','005Qy000007EOeAIAW','closed_by','record','pending',NULL,'b2a89687b6221cac5484132807fa14f3',1,0,1780308005572791,1780308001054949,NULL,NULL,'written',NULL,1780308002720611,NULL,NULL);
INSERT INTO "callouts" VALUES(4,'500Qy000007EOeAIAW',1780308001000000,NULL,'00001004','005Qy00000GHEE1IAP','change_user','change_event','delivered',NULL,'79fb256675cdcdec9a5a1a7e5db0a547',0,0,NULL,1780308001151210,1780308001156110,NULL,'written',NULL,1780308002720611,NULL,NULL);
INSERT INTO "callouts" VALUES(5,'500Qy00000jY7SDIA0',1780307701000000,NULL,'00001005',NULL,NULL,'record','held','the closer is unknown','e9b78d7b6b5b2075a91a8d680104d846',0,0,NULL,1780308001239695,NULL,NULL,NULL,NULL,NULL,'held',0);
INSERT INTO "callouts" VALUES(6,'500Qy00000LrqGGIAZ',1780307701000000,NULL,'00001006','005Qy00000yBZ4JIAW','operator','record','delivered',NULL,'4eac19af3860ee3c28b66e48787126ae',0,0,1780308001420352,1780308001331003,1780308001434258,NULL,'written',NULL,1780308002720611,NULL,NULL);
INSERT INTO "callouts" VALUES(7,'500Qy00000yBZ4JIAW',1780308001000000,NULL,'00001007','005Qy000007EOeAIAW','last_modified_by','record','delivered',NULL,'ce8a17588f4d0ef3a867b67f02b52a84',0,0,NULL,1780308001519753,1780308001524710,NULL,'written',NULL,1780308002720611,NULL,NULL);
INSERT INTO "callouts" VALUES(8,'500Qy00000aVHsMIAW',1780306801000000,0,'00001008','005Qy00000GHEE1IAP','last_modified_by','record','delivered',NULL,'c384dd2bb94988e08c5286736efe9f3b',0,0,NULL,1780308001611050,1780308001616074,NULL,'skipped',NULL,NULL,NULL,NULL);
INSERT INTO "callouts" VALUES(9,'500Qy00000aVHsMIAW',1780307401000000,NULL,'00001008','005Qy00000aVHsMIAW','last_modified_by','record','delivered',NULL,'30c5f077af4134e4ed77f2b53f26ac3a',0,0,NULL,1780308001755097,1780308001760614,NULL,'written',NULL,1780308002720611,NULL,NULL);
INSERT INTO "callouts" VALUES(10,'500Qy000003mB6YIAU',1780308001000000,NULL,'00001012','005Qy00000GHEE1IAP','closed_by','record','failed','HTTP 500: Could not process the Case','2395fb25c3da3f5cc2e4b61fe2e2bed1',0,2,1780308001992708,1780308001990957,NULL,NULL,NULL,NULL,NULL,'failed',2);
INSERT INTO "callouts" VALUES(11,'500Qy00000g5tubIAA',1780308002000000,NULL,'00001013','005Qy00000sax24IAA','closed_by','webhook','delivered',NULL,'578573bc54c32bd4854c3e266cda0c71',0,0,NULL,1780308002933490,1780308002949227,NULL,'written',NULL,1780308003070960,NULL,NULL);
INSERT INTO "callouts" VALUES(12,'500Qy00000IPcieIAD',1780308003000000,NULL,'00001014','005Qy00000Uufq7IAB','closed_by','record','delivered',NULL,'9ff004f880ebbf29982f071f195b6662',0,0,NULL,1780308003168780,1780308003178763,'"simkey-ea89eea15f3853775a55f7cfdbcf997e"','failed','FIELD_CUSTOM_VALIDATION_EXCEPTION: A closed Case cannot be edited',NULL,NULL,NULL);
INSERT INTO "callouts" VALUES(13,'500Qy00000ujLWhIAM',1780308003000000,NULL,'00001015','005Qy000007EOeAIAW','closed_by','record','retrying','HTTP 500: Could not process the Case','a0cdf7cf81efe148f977caa7e349427c',0,1,1780308003328387,1780308003326463,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "callouts" VALUES(14,'500Qy000009Mn8nIAC',1779447600000000,NULL,'00001017','005Qy00000sax24IAA','closed_by','backfill','delivered',NULL,'9a58bbd7181d8091d4756488156325df',0,0,NULL,1780308003859132,1780308003872399,NULL,'written',NULL,1780308003985475,NULL,NULL);
INSERT INTO "callouts" VALUES(15,'500Qy00000O0EktIAF',1779454800000000,NULL,'00001019','005Qy000007EOeAIAW','closed_by','backfill','delivered',NULL,'56d907988504cded69e02f27afe0a0ac',0,0,NULL,1780308003859132,1780308003872399,NULL,'written',NULL,1780308003985475,NULL,NULL);
INSERT INTO "callouts" VALUES(16,'500Qy000000JxYwIAK',1780308004000000,NULL,'00001020','005Qy00000GHEE1IAP','closed_by','record','delivered',NULL,'2933d6ac454e27dc531972d63c768372',0,0,NULL,1780308004905558,1780308004915156,'"simkey-30a758a83894c1a8086395e2dfbde723"','pending',NULL,NULL,NULL,NULL);
INSERT INTO "callouts" VALUES(17,'500Qy00000cdgMzIAI',1780308005000000,NULL,'00001021','005Qy00000sax24IAA','closed_by','record','pending',NULL,'029a16f9dcaa2fead7d365a03f638033',0,0,NULL,1780308005026939,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "callouts" VALUES(18,'500Qy00000ExPB2IAN',1780308005000000,NULL,'00001022','005Qy00000Uufq7IAB','closed_by','record','pending',NULL,'dbed388846d321ee71c0ac4daf92e2fa',0,0,NULL,1780308005277970,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "callouts" VALUES(19,'500Qy00000rH7z5IAC',1780308005000000,NULL,'00001023','005Qy000007EOeAIAW','closed_by','record','pending',NULL,'f31bb6c9d96b11d365b8e20dade15e35',0,0,NULL,1780308005374989,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE chains (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	state TEXT NOT NULL, 
	lane INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	shared JSON NOT NULL, 
	routine TEXT, 
	every DOUBLE, 
	woken BOOLEAN DEFAULT 0 NOT NULL, 
	created_at BIGINT NOT NULL, 
	finished_at BIGINT
);
INSERT INTO "chains" VALUES(1,'running',0,0,'{}','retention',3600.0,0,1780304400117779,1780308002768491);
INSERT INTO "chains" VALUES(2,'running',0,0,'{"exhausted": true}','writeback',0.1,0,1780308002420309,1780308004896565);
INSERT INTO "chains" VALUES(3,'running',0,0,'{}','lookup',0.1,0,1780308002420309,1780308005101855);
INSERT INTO "chains" VALUES(4,'running',0,0,'{"exhausted": true}','mirror',0.1,0,1780308002420309,1780308005101855);
INSERT INTO "chains" VALUES(5,'running',0,1,'{"floor": "2026-06-01T09:30:00Z", "since": "2026-06-01T09:45:03Z", "began": "2026-06-01T10:00:04.893997+00:00"}','reconcile',1.0,0,1780308002420309,1780308003883090);
INSERT INTO "chains" VALUES(6,'running',0,0,'{"since": "2026-06-01T09:45:02Z", "until": "2026-06-01T10:00:03Z"}','history',2.0,0,1780308002420309,1780308003913675);
INSERT INTO "chains" VALUES(7,'running',0,0,'{}','resend ticked',1.0,0,1780308002420309,1780308003744342);
INSERT INTO "chains" VALUES(8,'running',4,1,'{"sum": 1190}',NULL,NULL,0,1780308003422782,NULL);
INSERT INTO "chains" VALUES(9,'running',4,1,'{"sum": 1045}',NULL,NULL,0,1780308003527729,NULL);
INSERT INTO "chains" VALUES(10,'running',4,1,'{"sum": 1000}',NULL,NULL,0,1780308003630375,NULL);
INSERT INTO "chains" VALUES(11,'failed',4,1,'{"sum": 1000}',NULL,NULL,0,1780308003727353,1780308003747563);
INSERT INTO "chains" VALUES(12,'running',0,0,'{}',NULL,NULL,0,1780308003831113,NULL);
CREATE TABLE events (
	id INTEGER NOT NULL, 
	received_at BIGINT NOT NULL, 
	source TEXT NOT NULL, 
	case_id TEXT, 
	case_number TEXT, 
	status TEXT, 
	changed_at BIGINT, 
	closed_at BIGINT, 
	earliest BIGINT, 
	agent_id TEXT, 
	agent_source TEXT, 
	verdict TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "events" VALUES(1,1780304400348626,'record','500Qy00000GHEE1IAP','00001001','Closed',1780304400000000,1780304400000000,NULL,'005Qy00000sax24IAA','closed_by','closure','new_closure');
INSERT INTO "events" VALUES(2,1780308000848561,'record','500Qy00000sax24IAA','00001002','Closed',1780308000000000,1780308000000000,NULL,'005Qy00000Uufq7IAB','closed_by','closure','new_closure');
INSERT INTO "events" VALUES(3,1780308001054949,'record','500Qy00000Uufq7IAB','00001003','Closed',1780308001000000,1780308001000000,NULL,'005Qy000007EOeAIAW','closed_by','closure','new_closure');
INSERT INTO "events" VALUES(4,1780308001151210,'change_event','500Qy000007EOeAIAW',NULL,'Closed',1780308001000000,1780308001000000,NULL,'005Qy00000GHEE1IAP','change_user','closure','new_closure');
INSERT INTO "events" VALUES(5,1780308001239695,'record','500Qy00000jY7SDIA0','00001005','Closed',1780308001000000,1780307701000000,NULL,NULL,NULL,'held','no_agent');
INSERT INTO "events" VALUES(6,1780308001331003,'record','500Qy00000LrqGGIAZ','00001006','Closed',1780308001000000,1780307701000000,NULL,NULL,NULL,'held','no_agent');
INSERT INTO "events" VALUES(7,1780308001519753,'record','500Qy00000yBZ4JIAW','00001007','Closed',NULL,1780308001000000,0,'005Qy000007EOeAIAW','last_modified_by','closure','new_closure');
INSERT INTO "events" VALUES(8,1780308001611050,'record','500Qy00000aVHsMIAW','00001008','Closed',1780306801000000,1780306801000000,0,'005Qy00000GHEE1IAP','last_modified_by','closure','new_closure');
INSERT INTO "events" VALUES(9,1780308001703122,'record','500Qy00000aVHsMIAW','00001008','Working',1780307101000000,NULL,NULL,NULL,NULL,'ignored','open');
INSERT INTO "events" VALUES(10,1780308001755097,'record','500Qy00000aVHsMIAW','00001008','Closed',1780307401000000,1780307401000000,0,'005Qy00000aVHsMIAW','last_modified_by','closure','new_closure');
INSERT INTO "events" VALUES(11,1780308001850767,'record','500Qy00000Cp0gPIAR','00001009','Merged',1780308001000000,1780308001000000,NULL,'005Qy00000sax24IAA','closed_by','ignored','ignored_status');
INSERT INTO "events" VALUES(12,1780308001894926,'record','500Qy00000p8jUSIAY','00001010','Closed',1780131600000000,1780131600000000,NULL,'005Qy00000Uufq7IAB','closed_by','ignored','too_old');
INSERT INTO "events" VALUES(13,1780308001940326,'record','500Qy00000RSSIVIA5','00001011','Merged',1780308001000000,1780308001000000,NULL,'005Qy00000GHEE1IAP','closed_by','ignored','merged');
INSERT INTO "events" VALUES(14,1780308001990957,'record','500Qy000003mB6YIAU','00001012','Closed',1780308001000000,1780308001000000,NULL,'005Qy00000GHEE1IAP','closed_by','closure','new_closure');
INSERT INTO "events" VALUES(15,1780308002933490,'webhook','500Qy00000g5tubIAA','00001013','Closed',1780308002000000,1780308002000000,NULL,'005Qy00000sax24IAA','closed_by','closure','new_closure');
INSERT INTO "events" VALUES(16,1780308003168780,'record','500Qy00000IPcieIAD','00001014','Closed',1780308003000000,1780308003000000,NULL,'005Qy00000Uufq7IAB','closed_by','closure','new_closure');
INSERT INTO "events" VALUES(17,1780308003326463,'record','500Qy00000ujLWhIAM','00001015','Closed',1780308003000000,1780308003000000,NULL,'005Qy000007EOeAIAW','closed_by','closure','new_closure');
INSERT INTO "events" VALUES(18,1780308003859132,'backfill','500Qy000009Mn8nIAC','00001017','Closed',1779447600000000,1779447600000000,NULL,'005Qy00000sax24IAA','closed_by','closure','new_closure');
INSERT INTO "events" VALUES(19,1780308003859132,'backfill','500Qy00000O0EktIAF','00001019','Closed',1779454800000000,1779454800000000,NULL,'005Qy000007EOeAIAW','closed_by','closure','new_closure');
INSERT INTO "events" VALUES(20,1780308004905558,'record','500Qy000000JxYwIAK','00001020','Closed',1780308004000000,1780308004000000,NULL,'005Qy00000GHEE1IAP','closed_by','closure','new_closure');
INSERT INTO "events" VALUES(21,1780308005026939,'record','500Qy00000cdgMzIAI','00001021','Closed',1780308005000000,1780308005000000,NULL,'005Qy00000sax24IAA','closed_by','closure','new_closure');
INSERT INTO "events" VALUES(22,1780308005277970,'record','500Qy00000ExPB2IAN','00001022','Closed',1780308005000000,1780308005000000,NULL,'005Qy00000Uufq7IAB','closed_by','closure','new_closure');
INSERT INTO "events" VALUES(23,1780308005374989,'record','500Qy00000rH7z5IAC','00001023','Closed',1780308005000000,1780308005000000,NULL,'005Qy000007EOeAIAW','closed_by','closure','new_closure');
INSERT INTO "events" VALUES(24,1780308005475273,'record','500Qy00000Taqn8IAB',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'lookup','IsClosed and Status are missing');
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
	pruned_before BIGINT, 
	PRIMARY KEY (id)
);
INSERT INTO "gate" VALUES(1,50,0,NULL,NULL,NULL,0,0,NULL,1,0,1780308001003458,1780304400038590,1780306200000000,NULL);
CREATE TABLE jobs (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	ref BIGINT, 
	arguments TEXT, 
	lane INTEGER NOT NULL, 
	tries INTEGER DEFAULT '0' NOT NULL, 
	due_at BIGINT, 
	claim BIGINT, 
	leased_until BIGINT, 
	ahead BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "jobs" VALUES(21,'caserelay.prune.callouts',1,NULL,0,0,1780311602768491,NULL,NULL,0);
INSERT INTO "jobs" VALUES(37,'caserelay.callout',13,NULL,1,1,1780308659420951,NULL,NULL,0);
INSERT INTO "jobs" VALUES(41,'tests.db.release_0_1_0.plugin.AddBatch',8,NULL,4,0,NULL,3412027243216590309,1780308020524347,0);
INSERT INTO "jobs" VALUES(44,'tests.db.release_0_1_0.plugin.AddWalk',9,NULL,4,0,1780308033539436,NULL,NULL,0);
INSERT INTO "jobs" VALUES(47,'tests.db.release_0_1_0.plugin.AddInAnHour',10,NULL,4,0,1780311603637934,NULL,NULL,0);
INSERT INTO "jobs" VALUES(52,'caserelay.resend_ticked',7,NULL,0,0,NULL,1576305882483871143,1780308020524347,0);
INSERT INTO "jobs" VALUES(58,'caserelay.backfill',12,NULL,0,0,1780308033867482,NULL,NULL,0);
INSERT INTO "jobs" VALUES(63,'caserelay.history.begin',6,NULL,0,0,NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(82,'caserelay.write_keys',2,NULL,0,0,NULL,887658601746132009,1780308020524347,0);
INSERT INTO "jobs" VALUES(83,'caserelay.reconcile.cases',5,NULL,0,0,NULL,2759056319200348829,1780308020524347,0);
INSERT INTO "jobs" VALUES(86,'caserelay.callout',17,NULL,1,0,NULL,4178281994177521182,1780308020524347,0);
INSERT INTO "jobs" VALUES(87,'caserelay.look_up',3,NULL,0,0,NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(88,'caserelay.mirror',4,NULL,0,0,NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(89,'caserelay.callout',18,NULL,1,0,NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(90,'caserelay.on_case_closed',NULL,'[{"case_id":"500Qy00000ExPB2IAN","closed_at":"2026-06-01T10:00:05Z","agent_id":"005Qy00000Uufq7IAB","agent_source":"closed_by","case_number":"00001022","earliest":null}]',3,0,NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(91,'caserelay.callout',19,NULL,1,0,NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(92,'caserelay.on_case_closed',NULL,'[{"case_id":"500Qy00000rH7z5IAC","closed_at":"2026-06-01T10:00:05Z","agent_id":"005Qy000007EOeAIAW","agent_source":"closed_by","case_number":"00001023","earliest":null}]',3,0,NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(93,'caserelay.callout',3,NULL,1,0,NULL,NULL,NULL,0);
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
	finished_at BIGINT, 
	PRIMARY KEY (chain_id, position)
);
INSERT INTO "links" VALUES(1,0,'caserelay.prune.callouts','ouroboros','{}','{}',NULL,0,0,NULL,0,0,NULL,NULL,NULL);
INSERT INTO "links" VALUES(1,1,'caserelay.prune.logs','queueable','{}','{}',NULL,0,0,NULL,0,0,NULL,NULL,NULL);
INSERT INTO "links" VALUES(2,0,'caserelay.write_keys','ouroboros','{}','{}',NULL,0,0,NULL,0,0,NULL,1780308005043312,NULL);
INSERT INTO "links" VALUES(3,0,'caserelay.look_up','ouroboros','{}','{}',NULL,0,0,NULL,0,0,NULL,NULL,NULL);
INSERT INTO "links" VALUES(4,0,'caserelay.mirror','ouroboros','{}','{}',NULL,0,0,NULL,0,0,NULL,NULL,NULL);
INSERT INTO "links" VALUES(5,0,'caserelay.reconcile.begin','queueable','{}','{}',NULL,0,0,NULL,0,0,NULL,1780308004891383,1780308004899180);
INSERT INTO "links" VALUES(5,1,'caserelay.reconcile.cases','ouroboros','{}','{}',NULL,0,0,NULL,0,0,NULL,1780308004899180,NULL);
INSERT INTO "links" VALUES(5,2,'caserelay.reconcile.end','queueable','{}','{}',NULL,0,0,NULL,0,0,NULL,NULL,NULL);
INSERT INTO "links" VALUES(6,0,'caserelay.history.begin','queueable','{}','{}',NULL,0,0,NULL,0,0,NULL,NULL,NULL);
INSERT INTO "links" VALUES(6,1,'caserelay.history.read','ouroboros','{}','{}',NULL,0,0,NULL,0,0,NULL,NULL,NULL);
INSERT INTO "links" VALUES(7,0,'caserelay.resend_ticked','queueable','{}','{}',NULL,0,0,NULL,0,0,NULL,1780308004789788,NULL);
INSERT INTO "links" VALUES(8,0,'tests.db.release_0_1_0.plugin.Double','queueable','{}','{"sum": 500}',NULL,0,0,NULL,0,0,NULL,1780308003425925,1780308003435298);
INSERT INTO "links" VALUES(8,1,'tests.db.release_0_1_0.plugin.AddBatch','batch','{"count":50}','{}',NULL,2,20,50,0,0,NULL,1780308003435298,NULL);
INSERT INTO "links" VALUES(8,2,'tests.db.release_0_1_0.plugin.Double','queueable','{}','{}',NULL,0,0,NULL,0,0,NULL,NULL,NULL);
INSERT INTO "links" VALUES(9,0,'tests.db.release_0_1_0.plugin.Double','queueable','{}','{"sum": 500}',NULL,0,0,NULL,0,0,NULL,1780308003532533,1780308003535855);
INSERT INTO "links" VALUES(9,1,'tests.db.release_0_1_0.plugin.AddWalk','ouroboros','{"count":35}','{}',9,1,10,NULL,0,0,NULL,1780308003535855,NULL);
INSERT INTO "links" VALUES(9,2,'tests.db.release_0_1_0.plugin.Double','queueable','{}','{}',NULL,0,0,NULL,0,0,NULL,NULL,NULL);
INSERT INTO "links" VALUES(10,0,'tests.db.release_0_1_0.plugin.Double','queueable','{}','{"sum": 500}',NULL,0,0,NULL,0,0,NULL,1780308003633458,1780308003637934);
INSERT INTO "links" VALUES(10,1,'tests.db.release_0_1_0.plugin.AddInAnHour','schedulable','{"number":7}','{}','"2026-06-01T11:00:03.637934+00:00"',0,0,NULL,0,0,NULL,1780308003637934,NULL);
INSERT INTO "links" VALUES(10,2,'tests.db.release_0_1_0.plugin.Double','queueable','{}','{}',NULL,0,0,NULL,0,0,NULL,NULL,NULL);
INSERT INTO "links" VALUES(11,0,'tests.db.release_0_1_0.plugin.Double','queueable','{}','{"sum": 500}',NULL,0,0,NULL,0,0,NULL,1780308003732435,1780308003741794);
INSERT INTO "links" VALUES(11,1,'tests.db.release_0_1_0.plugin.AddOrFail','queueable','{"number":9}','{}',NULL,0,0,NULL,1,0,'ValueError: told to fail',1780308003741794,NULL);
INSERT INTO "links" VALUES(11,2,'tests.db.release_0_1_0.plugin.Double','queueable','{}','{}',NULL,0,0,NULL,0,0,NULL,NULL,NULL);
INSERT INTO "links" VALUES(12,0,'caserelay.backfill','ouroboros','{"since":"2026-05-22T09:00:00Z","until":"2026-05-23T09:00:00Z"}','{}','"500Qy00000O0EktIAF"',1,2,4,0,0,NULL,1780308003836458,NULL);
CREATE TABLE lookups (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	case_id TEXT NOT NULL, 
	source TEXT NOT NULL, 
	user_id TEXT, 
	changed_at BIGINT, 
	closes BOOLEAN NOT NULL, 
	created_at BIGINT NOT NULL
);
INSERT INTO "lookups" VALUES(1,'500Qy00000Taqn8IAB','record',NULL,NULL,0,1780308005475273);
CREATE TABLE marks (
	name TEXT NOT NULL, 
	value JSON NOT NULL, 
	set_at BIGINT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "marks" VALUES('obeyed','[]',1780308003739414);
INSERT INTO "marks" VALUES('reconciled','"2026-06-01T10:00:03Z"',1780308003877696);
INSERT INTO "marks" VALUES('allowance','[17, 5000000]',1780308003984170);
INSERT INTO "marks" VALUES('statuses','{"new": false, "working": false, "escalated": false, "closed": true, "resolved": true, "closed - no response": true, "merged": true, "closed_no_response": true}',1780308004893997);
CREATE TABLE scopes (
	chain_id BIGINT NOT NULL, 
	number INTEGER NOT NULL, 
	content TEXT NOT NULL, 
	PRIMARY KEY (chain_id, number)
);
INSERT INTO "scopes" VALUES(8,2,'[20, 21, 22, 23, 24, 25, 26, 27, 28, 29]');
INSERT INTO "scopes" VALUES(8,3,'[30, 31, 32, 33, 34, 35, 36, 37, 38, 39]');
INSERT INTO "scopes" VALUES(8,4,'[40, 41, 42, 43, 44, 45, 46, 47, 48, 49]');
CREATE TABLE sessions (
	digest TEXT NOT NULL, 
	token_digest TEXT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	PRIMARY KEY (digest)
);
INSERT INTO "sessions" VALUES('031f0d77baf9b502e673bf2b26ff414cf733d847343fdd0dffecd858123ab016','7441cf4200da16a706c32f58927a5bd5231cedfe072aad7740e0d85c710c0256',1780351204101401);
CREATE TABLE tallies (
	minute BIGINT NOT NULL, 
	name TEXT NOT NULL, 
	value BIGINT NOT NULL, 
	PRIMARY KEY (minute, name)
)
 WITHOUT ROWID

;
INSERT INTO "tallies" VALUES(1780308000000000,'delivered',11);
INSERT INTO "tallies" VALUES(1780308000000000,'duration_ms',27);
INSERT INTO "tallies" VALUES(1780308000000000,'error',3);
INSERT INTO "tallies" VALUES(1780308000000000,'success',11);
INSERT INTO "tallies" VALUES(1780308000000000,'undelivered',1);
INSERT INTO "tallies" VALUES(1780308000000000,'within_50',14);
CREATE TABLE tokens (
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "tokens" VALUES('viewer','viewer','7441cf4200da16a706c32f58927a5bd5231cedfe072aad7740e0d85c710c0256',1780308004101401);
INSERT INTO "tokens" VALUES('night shift','operator','4a6d96a9f9aeaef4c4aee5d15ea804da3c12b4b4fb3d055b2a804c1c9027ea7a',1780308004101401);
CREATE TABLE workers (
	id TEXT NOT NULL, 
	job_names JSON NOT NULL, 
	alive_until BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "workers" VALUES('host:15659:54ed','["app.salesforce.reconcile.ByTime", "caserelay.backfill", "caserelay.callout", "caserelay.history.begin", "caserelay.history.read", "caserelay.look_up", "caserelay.mirror", "caserelay.on_case_closed", "caserelay.prune.callouts", "caserelay.prune.logs", "caserelay.reconcile.begin", "caserelay.reconcile.cases", "caserelay.reconcile.end", "caserelay.resend_ticked", "caserelay.write_keys", "tests.db.release_0_1_0.plugin.AddBatch", "tests.db.release_0_1_0.plugin.AddInAnHour", "tests.db.release_0_1_0.plugin.AddOrFail", "tests.db.release_0_1_0.plugin.AddWalk", "tests.db.release_0_1_0.plugin.Double"]',1780308020524347);
CREATE UNIQUE INDEX jobs_owner ON jobs (ref, name);
CREATE INDEX jobs_ready ON jobs (lane, tries, id) WHERE (due_at IS NULL AND claim IS NULL);
CREATE INDEX jobs_running ON jobs (claim) WHERE claim IS NOT NULL;
CREATE INDEX jobs_scheduled ON jobs (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX callouts_agent ON callouts (agent_id, id);
CREATE INDEX callouts_case_number ON callouts (case_number) WHERE case_number IS NOT NULL;
CREATE INDEX callouts_closed_at ON callouts (closed_at);
CREATE UNIQUE INDEX callouts_closure ON callouts (case_id, closed_at);
CREATE INDEX callouts_key_unwritten ON callouts (writeback, id) WHERE (writeback IN ('pending', 'failed'));
CREATE INDEX callouts_mirror_behind ON callouts (id) WHERE (mirrored_state <> state OR mirrored_count <> failures + forced OR (mirrored_state IS NULL AND (state IN ('held', 'failed') OR failures >= 3)));
CREATE INDEX callouts_reconciled ON callouts (created_at) WHERE (source = 'reconcile');
CREATE INDEX callouts_undelivered ON callouts (state, source, closed_at) WHERE (state <> 'delivered');
CREATE INDEX events_case ON events (case_id);
CREATE INDEX events_case_number ON events (case_number) WHERE (verdict IN ('ignored', 'lookup', 'unreadable'));
CREATE UNIQUE INDEX chains_routine ON chains (routine);
CREATE INDEX chains_state ON chains (state, finished_at);
CREATE INDEX audit_callout ON audit (callout_id) WHERE callout_id IS NOT NULL;
CREATE UNIQUE INDEX tokens_digest ON tokens (digest);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('chains',12);
INSERT INTO "sqlite_sequence" VALUES('callouts',19);
INSERT INTO "sqlite_sequence" VALUES('lookups',1);
COMMIT;
