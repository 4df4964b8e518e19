#pragma once

#include "lib/hw/partner.h"

extern const struct partner_services linux_partner_services;
