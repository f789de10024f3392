/* What secret_holder hides, and loader_client looks for. */
#ifndef SECRET_HOLDER_H
#define SECRET_HOLDER_H

#define NEAR_SECRET 0x5ec2e70000000001ULL
#define FAR_SECRET 0x5ec2e70000000002ULL
#define STATE_SECRET 0x5ec2e703U

#endif
